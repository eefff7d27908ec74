"""Feature selection and hierarchical fusion, for `ga-hff` and `pso-hff`."""
