"""The agent graph's nodes, a file each. `graphs/agent.py` joins them:

    THINK ─► SELECT ─► ACT ─► OBSERVE ─► DONE ─► the end, or THINK again

Every call of a tool comes from a *plan*, which is a short Python program. A model's ordinary tool call
becomes a plan of one line. A plan never calls a tool itself: it runs until it wants a call, and stops there.
After the call it is run again from the top, and the calls that were already made are answered from their
stored results. So a run can wait for days, and another process can take it up.

The nodes pass three values along. `Run` is the public record, with its steps and outcome. `Progress` is all
that is needed to go on: the plan, the calls made, and the model's answers. `Stop` says where the plan stands.

With a model, "cancel order 7" goes like this:

1. THINK opens a run and asks the model, which answers with `cancel_order(id=7)`. That plan stops at its call.
2. SELECT checks the call. It lets it through, refuses it, or has the run wait for a yes or an approval.
3. ACT calls the tool.
4. OBSERVE records the result and runs the plan again, which now ends.
5. DONE finds no reply yet, and goes back to THINK.
6. THINK shows the model the result. The model answers in words, which are the reply.
7. DONE stores the run and its turn of the transcript, and the graph ends.

With no model, THINK gets one plan for the whole goal from the local planner. Its calls go round the same
loop, and DONE writes the outcome from their results.

A run that waits ends the graph too. The user's next message, or `Resident.approve`, starts the graph again,
and THINK loads the stored `Progress` instead of opening a new run.
"""
