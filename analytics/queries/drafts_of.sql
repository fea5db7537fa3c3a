SELECT turn_id, kind, reply, span, file, heading, passage, faq FROM drafts AS t
WHERE
-- include of_conversations
