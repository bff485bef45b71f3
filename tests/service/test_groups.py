from ls_consensus.service import projects
from tests.service.support import labels
from tests.support.build import SENTIMENT, annotation, choice, task


def test_a_group_syncs_as_one_whichever_member_calls(cli, studio, service):
    def own_project(annotator):
        return studio.create_project(SENTIMENT, [task(1, annotation(annotator, choice("good"))), task(2)])

    first, second = own_project(1), own_project(2)
    cli("connect", first.id)
    grouped = cli("group", "team", first.id, second.id)
    assert f"made for project {first.id} do not apply" in grouped
    assert f"made for project {second.id}" not in grouped
    assert projects.get(service.store, "team").is_connected
    cli("connect", "team")
    assert "Group team" in cli("sync", second.id)
    assert labels(first) == labels(second) == {1: "good"}

    first.annotate(2, 1, choice("bad"))
    second.annotate(2, 2, choice("bad"))
    service.settle("team")
    assert labels(first) == labels(second) == {1: "good", 2: "bad"}
    assert [each.key for each in projects.listed(service.store)] == ["team"]

    assert cli("disconnect", "team").count("disconnected") == 2
    cli("unpublish", "team")
    assert not first.predictions() and not second.predictions()
    assert "no group 'teem'" in cli("sync", "teem", status=2)


def test_an_exclusion_holds_when_the_id_comes_to_stand_for_several_people(cli, studio):
    first = studio.create_project(
        SENTIMENT, [task(1, annotation(1, choice("good")), annotation(2, choice("bad")))]
    )
    second = studio.create_project(SENTIMENT, [task(1, annotation(3, choice("good")))])
    cli("group", "team", first.id, second.id)
    cli("sync", "team")
    assert "1 unanimous" in cli("decide", "annotator", "team", studio.member(2), "exclude")

    second.annotate(1, 2, choice("bad"))
    for summary in (cli("sync", "team"), cli("export", "team", "--out", "labels.csv")):
        assert "taken for several people" in summary
        assert "2 x an annotation by an excluded annotator" in summary
