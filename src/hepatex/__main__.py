from hepatex.cli import main

main()
