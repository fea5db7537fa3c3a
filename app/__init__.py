"""The `tonewire` command: wiring and no logic."""
