"""Mistakes that the embedded model makes again and again, and that code can put right exactly."""

from sqlglot import exp

from sqlparley.agent.rewrites import (
    dates,
    measures,
    numbers,
    ranking,
    repeats,
    shapes,
    subqueries,
    totals,
)
from sqlparley.agent.turn import Turn

# Each changes the query and says what it did, or else gives None. The rows come first, then the
# groups, then what is shown of them.
REWRITES = (
    dates.step_the_period,
    subqueries.list_its_own_rows,
    subqueries.compare_within_the_row,
    shapes.drop_idle_joins,
    shapes.split_impossible_tests,
    shapes.narrow_down,
    numbers.keep_to_the_bound,
    numbers.keep_leading_zeros,
    dates.keep_to_the_dates,
    dates.restore_the_year,
    dates.group_by_quarter,
    repeats.group_by_what_is_shown,
    repeats.keep_namesakes_apart,
    repeats.show_the_groups,
    shapes.show_names_for_ids,
    totals.add_it_up,
    totals.count_each_once,
    measures.convert_units,
    measures.share_of_the_whole,
    measures.share_of_all_rows,
    measures.accumulate,
    ranking.keep_the_direction,
    ranking.take_that_place,
    ranking.show_the_measure,
)


def rewrite(tree: exp.Expr, turn: Turn, *, rows_repeat: bool) -> list[str]:
    if not isinstance(tree, exp.Select) or not tree.args.get("from_"):
        return []
    rewrites = (*REWRITES, repeats.list_each_once) if rows_repeat else REWRITES
    return [remark for each in rewrites if (remark := each(tree, turn))]
