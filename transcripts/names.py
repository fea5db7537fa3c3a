"""The usual names of columns and the usual words for speakers, in English and Korean."""

import re
import unicodedata

from tonewire.transcripts.turn import Role

# Best first. Names joined by | are equally good, so a row with two of them needs `--map`.
_COLUMNS = {
    "conversation_id": """conv_id | convo_id | 대화id | 대화번호 | 상담id | 상담번호
        initial_contact_id
        chat_id | session_id | call_id | interaction_id | dialog_id | dialogue_id | thread_id | ticket_id | case_id
        | room_id | transcript_id | ticket_number | case_number
        | 채팅id | 세션id | 통화id | 콜id | 티켓id | 티켓번호
        | 접수번호 | 문의번호 | 채팅방id
        contact_id
        conversation | session | thread | ticket | 세션""",
    "role": """speaker_role speaker_type participant_role participant_type sender_role sender_type author_role
        author_type 역할 화자구분 발화자구분 발신자구분
        speaker 화자 발화자 user_role user_type sender author participant
        who from sent_by 발신자 보낸사람 작성자""",
    "text": """message_text | message_body | message_content
        | 메시지내용 | 메세지내용 | 대화내용 | 발화내용 | 채팅내용
        message | utterance | content | body | msg
        | 메시지 | 메세지 | 내용 | 발화 | 발화문 | 본문 | 텍스트 | 상담내용
        question | sentence | transcript | 질문 | 문장 | 문의내용
        comment | review | query | 문의""",
    "message_id": "msg_id utterance_id turn_id 메시지id 메세지id 메시지번호 발화id id",
    "time": """timestamp message_time message_timestamp sent_at sent_time send_time datetime absolute_time ts
        timestamp_utc time_utc event_time created_at created_time create_time created sent received_at posted_at
        발화시각 발화시간 전송시각
        전송시간 전송일시 발송일시 일시 시각 시간 타임스탬프 작성일시 작성시간 등록일시 생성일시 상담일시 start_time""",
    "date": "sent_date message_date created_date 날짜 일자 작성일 상담일자 상담일",
    "sequence": """seq sequence_number seq_no turn turn_number turn_no turn_index turn_idx message_index
        message_number 발화순서 순서 순번 턴""",
    "agent_id": "operator_id 상담원id 상담사id agent_name 상담원명 상담사명",
    "queue": "queue_name 대기열 큐 상담그룹",
    "channel": "채널 상담채널",
    "language": "lang language_code 언어",
    "attributes": "속성",
    "sentiment": "감정 감성",
    "intent": "의도",
    "faq": "faq_id",
    "answer": "답변",
    "paraphrases": "유사질문",
    "borrowed": "",
    "negative_share": "",
    "turns": "messages utterances entries dialog dialogue conversation transcript comments 대화 메시지목록",
    "rows": "conversations chats sessions tickets transcripts data records items results",
}
_ROLES: dict[Role, str] = {
    "customer": """client caller visitor guest consumer contact end_user cust requester
        고객 고객님 손님 방문자 문의자 민원인""",
    "agent": """human_agent live_agent support_agent operator rep representative csr advisor adviser support staff
        customer_service customer_support 상담원 상담사 상담직원 직원 담당자""",
    "bot": """chatbot voicebot assistant virtual_assistant virtual_agent automated_agent ai ivr 봇 챗봇 콜봇 상담봇
        ai상담원 ai상담사 ars""",
    "system": "system_message 시스템",
}
_ASIDE = re.compile(r"(?<=\w)\s*[(\[].*", re.DOTALL)

HARMLESS_SPEAKER = re.compile(
    r"user|human|admin|manager|supervisor|owner|member|other|unknown|true|false|(in|out)(bound|going|coming)?"
    r"|(speaker|spk|party|channel|ch|화자)?[0-9a-d]|사용자|관리자|매니저|회원|수신|발신"
)
"""Speakers that a message may quote. Any other could be a person's name or a misplaced piece of the conversation."""


def bare(name: str) -> str:
    """`Conversation ID`, `conversationId` and `conversation_id` are one name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def usual(name: str) -> str:
    """Bare, and without an aside in brackets, as in `Time (KST)` or `상담원(2팀)`."""
    return bare(_ASIDE.sub("", unicodedata.normalize("NFKC", name[:200])))


RANKS = {
    field: {
        bare(name): rank
        for rank, equals in enumerate([field, *re.sub(r"\s+\| ", "|", ranked).split()])
        for name in equals.split("|")
    }
    for field, ranked in _COLUMNS.items()
}
"""For each field, how good each name is. Its own is 0."""
ROLE_WORDS = {bare(word): role for role, words in _ROLES.items() for word in (role, *words.split())}
