SELECT former, present FROM renames
