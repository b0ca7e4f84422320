"""Scripted models, and replies in both formats."""

import json

import sqlparley

COMPACT = sqlparley.Traits("scripted", format="compact")
SHORT = sqlparley.Traits("scripted", format="compact", sql_form="short")
# What would load MiniLM or ask the model for something other than SQL.
PLAIN = ("sese", "comments", "sace", "gda", "trajectories")


def scripted(path, *replies, traits=None, without=(), **options):
    """(database, model). The last reply repeats; a single function is a script of its own."""
    remaining = list(replies)

    def script(request):
        reply = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        return reply(request) if callable(reply) else reply

    model = sqlparley.ScriptedModel(script, traits)
    return sqlparley.connect(
        path,
        model=model,
        without=[*without, *(set(PLAIN) - set(options.get("enable", ())))],
        **options,
    ), model


def prompt(model, number=-1):
    return "\n".join(message.content for message in model.requests[number].messages)


def feedback(model, number=-1):
    return model.requests[number].messages[-1].content


def call(action, sql):
    arguments = {"name": "execute_sql_query", "arguments": {"sql": sql}}
    return (
        f"<think>hm</think><action>{action}</action><tool_call>{json.dumps(arguments)}</tool_call>"
    )


def explore(sql):
    return call("explore_schema", sql)


def generate(sql):
    return call("generate_sql", sql)


def propose(**columns):
    schema = json.dumps({"tables": list(columns), "columns": columns})
    return f"<action>propose_schema</action><schema>{schema}</schema>"


def confirm(sql):
    return f"<action>confirm_answer</action><answer>{sql}</answer>"


def compact(sql, proposal="customers()", roles=""):
    return f"propose: {proposal}\nroles: {roles}\nsql: {sql}"
