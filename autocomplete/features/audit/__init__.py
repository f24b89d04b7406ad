"""The audit trail of admins' changes."""
