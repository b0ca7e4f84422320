"""The embedded model is brittle, so it must not be able to tell one engine from another."""

from copies import comparable
from replies import COMPACT, compact, confirm, prompt, scripted

FIRST = "select Team.Name, count(*) from Player where Team.city = 'leeds' group by Team.id"
SECOND = "select strftime('%Y', seen), count(*) from Player where active = 1 group by 1"


def test_prompts_and_answers_are_those_of_sqlite(club, club_copy):
    def played(location):
        database, model = scripted(location, compact(FIRST), compact(SECOND), traits=COMPACT)
        with database:
            talk = database.conversation()
            answers = [talk.ask("players per team in leeds"), talk.ask("now by year, active only")]
        # The order of tables is each engine's own.
        prompts = [sorted(prompt(model, number).splitlines()) for number in (0, 1)]
        return prompts, [(a.columns, sorted(comparable(a.rows))) for a in answers]

    found = played(club_copy)
    assert found == played(club)
    assert found[1][0] == (["Name", "count"], [("Hares", 1), ("Owls", 2)])


def test_names_may_be_in_the_wrong_case(club_copy):
    database, _ = scripted(club_copy, confirm("select Name from team where city = 'York'"))
    with database:
        assert database.conversation().ask("teams in York").rows == [["Foxes"]]
