"""From numbers to words and pictures: the verdict, charts, the report and the export."""
