"""The pages that supervisors see. They only read."""
