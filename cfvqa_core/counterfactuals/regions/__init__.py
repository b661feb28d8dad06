"""Choose what to edit: one file for each kind of region."""
