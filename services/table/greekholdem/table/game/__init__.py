"""One table's decisions, with no I/O. Time, cards and the wallet's answers are arguments.

`state` holds the table and applies events. Modules such as `seats`, `dealing` and `hands` decide
which events a request leads to, and `flow` adds those that need nobody's say.

The facts here are the contract's own event messages. The log, the bus and every stream carry
exactly what was applied, so there is no second definition to keep in step.
"""
