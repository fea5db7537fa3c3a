"""The pages that supervisors see."""
