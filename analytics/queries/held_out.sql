-- As `is_held_out`.
(reinterpretAsUInt64(reverse(substring(SHA256(conversation_id), 1, 8))) % 5 = 0)
