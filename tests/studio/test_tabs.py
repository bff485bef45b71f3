from tests.support.build import annotation, choice, span, task

DISPUTED, NOVICE = "⚑ Disputed", "⚑ Novice differs"


def add_tab(project, title):
    data = {"title": title, "filters": {"conjunction": "and", "items": []}}
    return project.studio.api("POST", "/api/dm/views/", {"project": project.id, "data": data})


def test_tabs_show_disputes_and_novices_behind_the_default_tab(cli, project):
    cli("sync", project.id)
    assert project.tab_titles() == ["Default", DISPUTED, NOVICE]
    assert len(project.tasks_in_tab("Default")) == 31
    assert project.tasks_in_tab(DISPUTED) == {99}
    assert project.tasks_in_tab(NOVICE) == set(range(2, 31, 2))


def test_a_tab_goes_with_its_flag(cli, project):
    cli("sync", project.id)
    for annotator in (1, 2, 3):
        project.annotate(99, annotator, choice("good"))
    cli("sync", project.id)
    assert project.tab_titles() == ["Default", NOVICE]


def test_tabs_name_annotators_only_on_request(cli, studio, project):
    title = f"⚑ annotator-4@example.com (#{studio.member(4)})"
    cli("sync", project.id, "--annotator-tabs", 5)
    assert project.tab_titles() == ["Default", DISPUTED, NOVICE, title]
    assert project.tasks_in_tab(title) == set(range(2, 31, 2))
    cli("sync", project.id)
    assert project.tab_titles() == ["Default", DISPUTED, NOVICE]
    assert "differs:" not in str(project.predictions())


def test_users_tabs_are_left_alone_and_stay_first(cli, studio, project):
    # After deletions, Label Studio numbers a new tab ahead of the one that is left.
    *deleted, theirs = (add_tab(project, title) for title in ("a", "b", "c", "Disputed"))
    for tab in deleted:
        studio.api("DELETE", f"/api/dm/views/{tab['id']}/")
    cli("sync", project.id)
    assert project.tab_titles() == ["Disputed", DISPUTED, NOVICE]
    add_tab(project, f"{DISPUTED} Copy")
    cli("unpublish", project.id)
    assert project.tab_titles() == ["Disputed", f"{DISPUTED} Copy"]
    assert project.tabs()[0]["data"] == theirs["data"]


def test_a_tab_that_lost_its_filter_is_mended_in_place(cli, studio, project):
    cli("sync", project.id)
    ours = project.tabs()[1]
    edited = {"title": DISPUTED, "filters": {"conjunction": "and", "items": []}, "gridWidth": 7}
    studio.api("PATCH", f"/api/dm/views/{ours['id']}/", {"project": project.id, "data": edited})
    assert "tabs: 1 updated" in cli("sync", project.id)
    assert (project.tabs()[1]["id"], project.tabs()[1]["data"]["gridWidth"]) == (ours["id"], 7)
    assert project.tasks_in_tab(DISPUTED) == {99}


def test_a_tab_of_unknown_fate_is_made_once(cli, project, proxy):
    proxy.on("POST", "/api/dm/views/", lambda exchange: exchange.relay(cut=True))
    proxy.on("POST", "/api/dm/views/", lambda exchange: exchange.reply(502))
    cli("sync", project.id)
    assert project.tab_titles() == ["Default", DISPUTED, NOVICE]


def test_an_empty_consensus_that_belongs_in_a_tab_is_counted(cli, studio):
    config = """<View><Text name="text" value="$text"/>
      <Labels name="label" toName="text"><Label value="Thing"/></Labels></View>"""
    annotations = [annotation(1, span(0, 4, "Thing")), *(annotation(who) for who in (2, 3, 4))]
    project = studio.create_project(config, [task(1, *annotations)])
    summary = cli("sync", project.id, "--disputed-below", 1, "--method", "medoid")
    assert project.consensus()[1]["result"] == []
    assert "The tabs miss 1 task whose consensus is empty" in summary
