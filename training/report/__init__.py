"""The HTML page of `tonewire evaluate --report`."""
