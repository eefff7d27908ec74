"""The features of the Image Biomarker Standardisation Initiative (IBSI), part 1."""
