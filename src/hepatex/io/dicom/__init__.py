"""DICOM scans, segmentations and structure sets."""
