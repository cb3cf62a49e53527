import os


async def test_only_what_is_allowed_or_named_is_passed(house):
    house.write(".tool/config.toml", 'env_key = "MODEL_KEY"\nenv_vars = ["LISTED", "QD_TOKEN"]')
    house.write(".tool.json", '{"env": {"A": "${IN_BRACES:-x}", "B": "$BARE", "C": "{env:PREFIXED}"}}')
    house.write(".tool/NOTES.md", "${IN_NOTES}")
    house.write(".tool/more.toml", '# env_key = "IN_NOTES"')
    house.write(house.home_of() / ".tool/own.json", '"${BY_AGENT}"')
    passed = {
        "LC_TIME",
        "https_proxy",
        "PIP_INDEX_URL",
        "RUSTUP_HOME",
        "TOOL_MODEL",
        "TOOL_API_KEY",
        "GRANTED",
    }
    passed |= {"MODEL_KEY", "LISTED", "IN_BRACES", "BARE", "PREFIXED"}
    withheld = {"AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "SSH_AUTH_SOCK", "QD_TOKEN", "QD_DATABASE_URL"}
    withheld |= {"GIT_DIR", "VIRTUAL_ENV", "UV_PUBLISH_TOKEN", "NPM_CONFIG_CACHE", "IN_NOTES", "BY_AGENT"}
    os.environ.update(dict.fromkeys(passed | withheld, "value"))
    async with house.quarters(passed_env=["GRANTED", "QD_TOKEN"], env={"OWN": "value"}) as quarters:
        assert {name for name, value in quarters.env.items() if value == "value"} == passed | {"OWN"}


async def test_a_projects_command_gets_no_providers_key_or_login(house):
    house.write(".tool/auth.json", '{"refresh_token": "made-up"}')
    os.environ["TOOL_API_KEY"] = "made-up"
    ran = await house.run(f"env; cat ~/.tool/auth.json {house.home}/.tool/auth.json", provider=None)
    assert "Permission denied" in ran.output
    assert "made-up" not in ran.output


async def test_secrets_are_listed_for_masking(house):
    house.write(".tool/auth.json", '{"API_KEY": "from-the-login"}')
    os.environ.update(
        TOOL_API_KEY="from-a-variable",
        TOOL_MODEL="a-long-model-name",
        TOOL_MAX_TOKENS="4096",
        PIP_INDEX_URL="https://me:from-a-url@index.example/simple",
    )
    async with house.quarters() as quarters:
        assert set(quarters.secrets.values()) == {"from-the-login", "from-a-variable", "from-a-url"}


async def test_the_warden_loads_no_library_from_the_checkout(house):
    os.environ["LD_LIBRARY_PATH"] = "/opt/lib::lib"
    (house.checkout / "libc.so.6").write_text("not a library")
    assert await house.output("echo $LD_LIBRARY_PATH") == "/opt/lib"
