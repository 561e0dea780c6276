"""What only the tests fetch."""

from tallydesk.embedded.programs import Program

POSTGRES = Program("postgres", "postgresql >=15,<19")
GITEA = Program("gitea", "gitea >=1.24,<2")
TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
