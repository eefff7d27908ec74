"""Multiple-instance learning, for `iomil` and `lesion`."""
