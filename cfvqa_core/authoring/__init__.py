"""From settings to a frozen study: choosing tests, making episodes, and auditing them."""
