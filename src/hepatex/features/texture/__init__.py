"""The families of features that the `texture` recipe weighs."""
