"""Words that say nothing about what a support conversation is about."""

from stop_words import safe_get_stop_words

# General stop lists drop these, but in support they are the subject.
_SUBJECTS = "bill buy call close computer interest line member order ordered orders page room site system web website"

# Times, counts and courtesies, which general lists keep and every kind of conversation has.
_FILLERS = {
    "en": """
        time times day days week weeks month months hour hours minute minutes moment morning afternoon evening night
        tonight tomorrow yesterday monday tuesday wednesday thursday friday saturday sunday yeah sir madam nice fine
        lovely cheers bye goodbye glad afraid hear told bit lot left people send check set understand bring start
        read choose hey pls coming bought happy talk takes stay picked kindly person question leave hand hard normal
        guess sounds worth trouble minute pressed mine wanna gonna honestly
    """,
    "ko": """
        오늘 내일 모레 어제 지금 하루 이틀 사흘 열흘 일주일 지난주 지난달 다음 이번 아침 점심 저녁 새벽
        오전 오후 주말 평일 월요일 화요일 수요일 목요일 금요일 토요일 일요일 안녕 감사 죄송 부탁 말씀
        고객 수고 다행 덕분 양해 진짜 정도 처음 생각 확인 가능 필요 처리 진행 안내 완료 예정 해당 이후
        내용 문의 요청 전달 만원 천원 선생
        아까 관련 며칠 대신 얘기 사람 올해 기준 포함 잠시 그때 이거 저번 하나 때문 경우 부분
    """,
    "de": """
        guten tag tage tagen hallo danke gern gerne schon gut mehr zwei drei vier uhr morgen woche wochen bitte mal
    """,
    "es": """
        hola gracias día días mañana hoy ayer quiero ustedes usted puedo buenas buenos tardes favor dos tres semana
    """,
    "fr": """
        bonjour merci jour jours mois heures peux pouvez deux trois quatre oui demain semaine
    """,
    "pt": """
        olá dia dias sim boa bom tarde noite obrigado obrigada posso pode queria quero hoje amanhã dois três pra vou
    """,
}


def stop_words(language: str | None) -> set[str]:
    general = set(safe_get_stop_words(language or "")) - set(_SUBJECTS.split())
    return general | set(_FILLERS.get(language or "", "").split())
