"""The oTree project that benchmarks/serving.py compares against."""

SESSION_CONFIGS = [{"name": "task", "app_sequence": ["task"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1, "participation_fee": 0}
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
SECRET_KEY = "for-a-benchmark-on-loopback"
