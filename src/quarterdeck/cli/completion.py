"""qd completion"""

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that completes commands, keys and names.

    \b
    bash, zsh:  eval "$(qd completion bash)"   in ~/.bashrc, or with zsh in ~/.zshrc
    fish:       qd completion fish | source    in ~/.config/fish/config.fish
    """
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "qd", "_QD_COMPLETE").source())
