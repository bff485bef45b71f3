"""Who is who. User ids are not global: with a shared login, or in separate installations, all are user 1."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeAlias

from msgspec import structs

from ls_consensus.formats.tasks import Annotation, AnnotatorId, User
from ls_consensus.merging.matching import Copy

Login: TypeAlias = tuple[int, AnnotatorId | None]
"""The position of a source, and a user id in it. None stands for annotations that name nobody."""

_IDS_SHOWN = 5


@dataclass
class _Evidence:
    """What the tasks that one id annotated in two sources say about it."""

    has_repeats: bool = False
    has_differences: bool = False
    has_false_stamps: bool = False
    """Whether different annotations carry the same id and times, which then prove nothing."""


@dataclass
class People:
    ids: dict[Login, AnnotatorId | None] = field(default_factory=dict)
    """Each login's annotator id in the merged project."""
    users: dict[AnnotatorId, User] = field(default_factory=dict)
    note: str = ""
    _evidence: Mapping[tuple[AnnotatorId | None, int, int], _Evidence] = field(default_factory=dict)

    @classmethod
    def identify(
        cls,
        groups: Sequence[Sequence[Copy]],
        names: Sequence[str],
        known: Sequence[Mapping[AnnotatorId, User]],
        rule: str,
    ) -> "People":
        """`names` and `known` give each source's name and users. `rule` is the option `user_ids`."""
        logins = _find_logins(groups, known)
        people = cls(_evidence=_compare_logins(groups))
        accounts = _accounts(logins) if rule == "auto" else {login: login[1] for login in logins}
        by_account: defaultdict[AnnotatorId | None, list[Login]] = defaultdict(list)
        for login in sorted(logins, key=lambda login: login[0]):
            by_account[accounts[login]].append(login)

        split = []
        for account, its_logins in by_account.items():
            is_split = rule == "separate" or (rule == "auto" and people._differ(its_logins))
            for login in its_logins:
                source = names[people._first_source(login) if rule == "auto" else login[0]]
                people._add(login, logins[login], account, source if is_split or account is None else None)
            if is_split and account is not None:
                split.append(account)
        people.note = _note(rule, split, by_email=any(accounts[login] != login[1] for login in logins))
        return people

    def is_repeat(self, first: Annotation, first_source: int, second: Annotation, second_source: int) -> bool:
        """Whether these are one annotation, exported twice. Sources are given in their order."""
        author = first.author
        if author != second.author or not _is_same(first, second):
            return False
        if self.ids.get((first_source, author)) == self.ids.get((second_source, author)):
            return True
        # Two people may well give the same answer. Only a time shows that one's work was copied to the other.
        evidence = self._evidence[author, first_source, second_source]
        return bool(first.created_at or first.lead_time) and not evidence.has_false_stamps

    def _differ(self, logins: Sequence[Login]) -> bool:
        pairs = ((first[1], first[0], second[0]) for first, second in combinations(logins, 2))
        return any(self._evidence[pair].has_differences for pair in pairs if pair in self._evidence)

    def _first_source(self, login: Login) -> int:
        """The earliest source of which this login's annotations are only another export."""
        source, author = login
        for earlier in range(source):
            evidence = self._evidence.get((author, earlier, source))
            if evidence and evidence.has_repeats and not evidence.has_differences:
                return self._first_source((earlier, author))
        return source

    def _add(self, login: Login, user: User | None, account: AnnotatorId | None, source: str | None) -> None:
        """A person is named after their source if that is given."""
        person = f"{source}:{account}" if source and account is not None else source or account
        self.ids[login] = person
        if user and person is not None:
            named = User(email=user.email, first_name=user.name, last_name=f"({source})") if source else user
            self.users[person] = structs.replace(named, id=person)


def _find_logins(
    groups: Sequence[Sequence[Copy]], known: Sequence[Mapping[AnnotatorId, User]]
) -> dict[Login, User | None]:
    """Annotations that name nobody are one person's, unless their source has several on a task."""
    logins: dict[Login, User | None] = {}
    crowded = set()
    for group in groups:
        for source, task in group:
            authors = [annotation.author for annotation in task.annotations]
            if authors.count(None) > 1:
                crowded.add((source, None))
            for annotation, author in zip(task.annotations, authors, strict=True):
                if isinstance(annotation.completed_by, User):
                    logins[source, author] = annotation.completed_by
                elif (source, author) not in logins:
                    logins[source, author] = None if author is None else known[source].get(author)
    return {login: user for login, user in logins.items() if login not in crowded}


def _accounts(logins: Mapping[Login, User | None]) -> dict[Login, AnnotatorId | None]:
    """The user ids; or the emails, where those show that ids mean different people in different sources."""
    emails = {login: user.email.lower() for login, user in logins.items() if user and user.email}
    pairs = {(login[1], email) for login, email in emails.items()}
    is_consistent = len(pairs) == len({pair[0] for pair in pairs}) == len(set(emails.values()))
    return {login: login[1] if is_consistent else emails.get(login, login[1]) for login in logins}


def _compare_logins(groups: Sequence[Sequence[Copy]]) -> dict[tuple[AnnotatorId | None, int, int], _Evidence]:
    """By user id and pair of sources."""
    found: defaultdict[tuple[AnnotatorId | None, int, int], _Evidence] = defaultdict(_Evidence)
    for group in groups:
        for author, by_source in _by_author(group):
            for first, second in combinations(by_source, 2):
                pairs = [(one, other) for one in by_source[first] for other in by_source[second]]
                evidence = found[author, first, second]
                if any(_is_same(*pair) for pair in pairs):
                    evidence.has_repeats = True
                else:
                    evidence.has_differences = True
                    evidence.has_false_stamps |= any(_have_same_times(*pair) for pair in pairs)
    return dict(found)


def _by_author(group: Sequence[Copy]) -> Iterator[tuple[AnnotatorId | None, dict[int, list[Annotation]]]]:
    found: dict[AnnotatorId | None, dict[int, list[Annotation]]] = {}
    for source, task in group:
        for annotation in task.annotations:
            found.setdefault(annotation.author, {}).setdefault(source, []).append(annotation)
    return iter(found.items())


def _is_same(first: Annotation, second: Annotation) -> bool:
    if first.id == second.id and first.created_at and first.created_at == second.created_at:
        # An edit moves `updated_at`, and only the full JSON export keeps the ids of results.
        return first.updated_at != second.updated_at or _values(first) == _values(second)
    # An import gives an annotation a new id and new dates, but keeps its results and its lead time.
    is_import = bool(first.lead_time) and any(result.id for result in first.result or ())
    is_undated = first.id == second.id and not (first.created_at and second.created_at)
    return (is_import or is_undated) and first.lead_time == second.lead_time and first.result == second.result


def _values(annotation: Annotation) -> list[object]:
    results = sorted(annotation.result or (), key=lambda result: result.from_name)
    return [(result.from_name, result.value) for result in results if result.from_name]


def _have_same_times(first: Annotation, second: Annotation) -> bool:
    return first.lead_time == second.lead_time and (
        first.lead_time is not None or first.created_at == second.created_at
    )


def _note(rule: str, split: Sequence[AnnotatorId], *, by_email: bool) -> str:
    if rule == "shared":
        return "Each user id is one person in all sources (--user-ids shared)."
    if rule == "separate":
        return "Each source has its own people, named after it (--user-ids separate)."
    account = "email" if by_email else "user id"
    if not split:
        return (
            f"Each {account} is one person, since none has different annotations on a task in two sources. "
            "If sources share a login, pass --user-ids separate."
        )
    shown = ", ".join(map(str, split[:_IDS_SHOWN])) + (" and more" if len(split) > _IDS_SHOWN else "")
    return (
        f"The {account} {shown} has different annotations on the same tasks in different sources, so it is "
        "taken for several people, named after their sources. If it is one person, pass --user-ids shared."
    )
