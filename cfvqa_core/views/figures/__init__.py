"""The charts and tables of the results, a file for each section, for the page and the report alike."""
