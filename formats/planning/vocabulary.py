"""The headings, labels and status words that the readers go by, in the languages that agents write in."""

import re

from batonlog.domain.values import TaskStatus

_HEADINGS = {
    "Decisions": r"decis(?:ões|oes|iones)|décisions|(?:\w+ )?entscheidungen|"
    r"(?:\w+ )?решения|\w{0,4}(?:决策|決策|决定)|\w{0,4}決定(?:事項)?|(?:\w+ )?결정(?: ?사항)?",
    "Deviations": r"desvios|desviaciones|[ée]carts|déviations|abweichungen|отклонения|"
    r"\w{0,5}(?:偏差|偏离|逸脱)|偏离计划",
    "Issues encountered": r"problemas encontrados|problèmes rencontrés|aufgetretene probleme|遇到的问题",
    "Files created": r"arquivos criados(?!\W*(?:e )?modif)|archivos creados(?!\W*(?:y )?modif)|(?:新增|新建)的?文件",
    "Files": r"(?:arquivos|archivos|fichiers) (?:criados|creados|créés|modifi\w+|alterados)|geänderte dateien|"
    r"измен[её]нные файлы|(?:变更|修改|关键)的?文件|文件(?:变更|清单)|変更ファイル|변경된? 파일",
    "Next steps": r"pr[óo]xim[oa]s? (?:passos?|pasos?|fase)|siguientes? (?:pasos?|fase)|prochaines? étapes?|"
    r"nächste schritte|следующие шаги|下一步|后续步骤|次のステップ|다음 단계",
    "Performance": r"m[ée]tricas|métriques|метрики|执行指标",
    "Self-Check": r"auto-?verifica(?:ção|cao|ción|cion)|самопроверка|自检",
}
_LABELS = {
    "duration": r"dura(?:ção|cao|ción|cion)|durée|dauer|длительность|耗时|用时|时长|所要時間|소요 ?시간",
    "completed": r"ngày|conclu[íi]do(?: em)?|completado|fecha|terminé(?: le)?|datum|дата|завершено|"
    r"完成(?:时间|日期)|完了日|완료일",
    "status": r"estado|statut|статус|状态|狀態|ステータス|상태",
    "score": r"pontua(?:ção|cao)|puntuaci[óo]n|得分|评分",
}
NOTHING = (
    r"(?:nenhuma?|ningun[oa]|ningún|aucune?|keine|нет|없음|なし|特になし)"
    r"(?: (?:desvios?|desviaci\w+|écart|déviation|abweichung\w*)\b|\s*(?:$|[^\w\s]))|"
    r"(?:sem bloqueios?|sin bloqueos?|nenhum bloqueio|ningún bloqueo|aucun blocage|không có)\b|"
    r"[无無](?:偏差|偏离)?\s*(?:$|[^\w\s])"
)
"""`None`, standing alone or before a remark."""

_HEADING = re.compile("|".join(rf"((?:{words})\b)" for words in _HEADINGS.values()), re.IGNORECASE)
_LABEL = re.compile("|".join(f"({words})" for words in _LABELS.values()))


def heading(title: str) -> str:
    """The title, with its beginning in English if that is a known one."""
    found = _HEADING.match(title)
    return list(_HEADINGS)[found.lastindex - 1] + title[found.end() :] if found and found.lastindex else title


def label(name: str) -> str:
    """A label in lower case, in English if it is a known one."""
    found = _LABEL.fullmatch(name)
    return list(_LABELS)[found.lastindex - 1] if found and found.lastindex else name


_WORDS: dict[TaskStatus, str] = {
    "completed": r"complete[d]?|done|pass(?:ed|ing)?|success(?:ful)?|verified|approved|shipped|finished|resolved|"
    r"committed|merged|fixed|implemented|executed|delivered|checkpoint (?:approved|resolved|passed|cleared)|"
    r"not (?:needed|required|applicable)|no (?:\w+ ){1,2}needed",
    "failed": r"fail(?:ed|ure)?|aborted|abandoned|cancell?ed|reverted|rolled back|error(?:ed)?|broken|unsuccessful",
    "blocked": r"blocked|halted|deferred|skipped|superseded|on hold|stopped|interrupted|stuck|suspended",
    "pending": r"not started|planned|todo|pending$",
    "in_progress": r"in progress|partial(?:ly)?|incomplete|paused|checkpoint|awaiting|waiting|pending|reopened|draft|"
    r"wip|unfinished|ongoing|not|needs?|needed|gaps found",
}
_STATUS = re.compile("|".join(rf"\b(?P<{status}>{words})\b" for status, words in _WORDS.items()))
_RESERVATION = re.compile(r"\b(?:with|pending|awaiting|but)\b")


def status_named_in(text: str) -> TaskStatus | None:
    """By the first known word: `done, nothing failed` is completed, and `not done` is not."""
    found = _STATUS.search(_words(text))
    return next((status for status in _WORDS if found and found[status]), None)


def begins_with_status(text: str) -> bool:
    return bool(_STATUS.match(_words(text)))


def is_plainly_completed(text: str) -> bool:
    return status_named_in(text) == "completed" and not _RESERVATION.search(_words(text))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z]+", text.lower()))
