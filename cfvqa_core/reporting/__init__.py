"""Results in words and pictures: sentences, charts, reports and exports."""
