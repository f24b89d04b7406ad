"""What a collection may learn and show: its settings, its blocks and personal data. Pure."""
