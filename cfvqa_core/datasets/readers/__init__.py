"""From files to entries: `layouts` finds a table, `tables` opens it, `question_table` reads it."""
