"""Only the text of the profile is tested. No test runs it on macOS."""

from quarterdeck.process.policy import Policy
from quarterdeck.process.seatbelt import command_line

ODD = '/data/a "quoted) \\ name'


def rules_by_path(policy):
    """The profile's lines that name a path, in order, with the parameter put back."""
    _, _, profile, *rest = command_line(["agent"], policy)
    parameters = dict(word.split("=", 1) for word in rest[1:-2:2])
    return [
        (path, line.split(" (")[0])
        for line in profile.splitlines()
        for name, path in parameters.items()
        if f'(param "{name}")' in line
    ]


def test_paths_are_parameters_and_the_command_comes_last():
    argv = command_line(["-agent", "--flag"], Policy(writable=(ODD,)))
    assert argv[:2] == ["/usr/bin/sandbox-exec", "-p"]
    assert argv[3:] == ["-D", f"PATH0={ODD}", "--", "-agent", "--flag"]
    assert ODD not in argv[2]
    assert argv[2].count("(") == argv[2].count(")")


def test_a_deeper_path_overrides_and_a_grant_beats_hiding_the_same_path():
    policy = Policy(writable=("/u/data/tree", "/u"), hidden=("/u/data", "/u/.aws"), readable=("/u/.aws",))
    assert [rule for rule in rules_by_path(policy) if "file-read-data" in rule[1]] == [
        ("/u", "(allow file-read-data file-write* file-link"),
        ("/u/data", "(deny file-read-data"),
        ("/u/.aws", "(deny file-read-data"),
        ("/u/.aws", "(allow file-read-data"),
        ("/u/data/tree", "(allow file-read-data file-write* file-link"),
    ]


def test_the_keychain_answers_only_when_asked_for():
    assert "SecurityServer" not in command_line(["agent"], Policy())[2]
    assert '(global-name "com.apple.SecurityServer")' in command_line(["agent"], Policy(keychain=True))[2]
