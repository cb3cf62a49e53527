"""Which shell commands a read-only agent may run."""

import pytest

from quarterdeck.providers.commands import only_reads


@pytest.mark.parametrize(
    "command",
    [
        "ls -la",
        "cat src/*.py | head -n 20",
        "cd src && grep -rn 'a|b $(c)' . 2>/dev/null; wc -l \"a b.txt\"",
        "git diff --stat HEAD~1 2>&1",
        "git log --oneline -5",
        "find . -name '*.py'",
        "rg -n needle",
        "sed -n '1,20p' a.txt",
    ],
)
def test_reads(command):
    assert only_reads(command)


@pytest.mark.parametrize(
    "command",
    [
        None,
        "",
        "rm a",
        "./cat a",
        "ls; rm a",
        "ls\nrm a",
        "ls & rm a",
        "ls |& rm a",
        "cat a > b",
        "cat a 2>/dev/null.txt",
        "cat a | tee b",
        "cat <(rm a)",
        "echo $(rm a)",
        'echo "`rm a`"',
        "echo 'half",
        "echo \\'; rm a; echo \\'",
        "PAGER=./x git log",
        "git",
        "git commit -m x",
        "git -c core.pager=./x log",
        "git diff --output=a",
        "git grep -O./x a",
        "git grep --open=./x a",
        "find . -delete",
        "find . '-exec' rm '{}' ';'",
        "find . *",
        "rg --pre ./x a",
        "sed -n 1p -i a",
        "sed -n 'w b' a",
        "sed -i s/a/b/ a",
    ],
)
def test_may_change_something(command):
    assert not only_reads(command)
