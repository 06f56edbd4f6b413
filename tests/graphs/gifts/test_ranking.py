from datetime import UTC, datetime, timedelta

import pytest

from tests.support.gifts import TEAS, Shelf, product, titles

TEA = "She loves tea. Up to $50."
UNSUITABLE = {
    TEA: [
        product("Tea Chest", "50.01"),
        product("Steam Iron"),
        product("Doormat", description="Wipe your feet before tea."),
        product("TEA CADDY", "30", id="other"),
        product("Tea Caddy - Blue", "30"),
        product("Tea Party Chew", categories=("Pet Supplies",)),
    ],
    "She loves tea. Between $8 and $50.": [product("Tea Spoon", "7.99")],
    f"{TEA} Ship to Canada. Needed by {datetime.now(UTC) + timedelta(days=5):%Y-%m-%d}. No socks. No alcohol.": [
        product("Tea Chest", ships_to=("US",)),
        product("Tea Tray", delivery_days=9),
        product("Tea Lover's Socks"),
        product("Tea Hamper", description="With a bottle of gin."),
    ],
    "My niece, 9, loves tea. Up to $50.": [
        product("Tea and Wine Tasting"),
        product("Tea Trivia", description="For ages 18+."),
        product("Tea Hamper", description="With a bottle of gin."),
    ],
    "My little girl loves tea. Up to $50.": [product("Adult Tea Game")],
}


@pytest.mark.parametrize(("text", "wrong"), UNSUITABLE.items(), ids=range(len(UNSUITABLE)))
async def test_what_does_not_suit_is_left_out(open_chat, text, wrong):
    run = await (await open_chat(Shelf(*wrong, *TEAS)))(text)
    assert titles(run) == {each.title for each in TEAS}


async def test_a_popular_interest_does_not_crowd_out_another(open_chat):
    teas = [product(f"Tea {thing}", "45") for thing in ("Pot", "Cup", "Tray", "Tin", "Box", "Jar", "Urn")]
    run = await (await open_chat(Shelf(*teas, product("Golf Balls", "5"))))("He loves tea, golf and falconry. $50 max")
    assert "Golf Balls" in titles(run)
    assert "Nothing fitted for falconry" in run.reply


async def test_a_jigsaw_suits_the_age(open_chat):
    sizes = {"Farm": 12, "Ocean": 60, "Castle": 100, "Planets": 300, "Skyline": 2000}
    chat = await open_chat(Shelf(*(product(f"{name} Jigsaw Puzzle, {size} Pieces") for name, size in sizes.items())))
    run = await chat("My nephew, 8, loves puzzles. Up to $30.")
    assert {title.split()[0] for title in titles(run)} == {"Ocean", "Castle", "Planets"}


async def test_stores_that_number_their_products_alike_give_distinct_ids(open_chat):
    stores = [Shelf(each.model_copy(update={"id": "1"}), name=each.id) for each in TEAS]
    run = await (await open_chat(*stores))(TEA)
    assert len({gift["id"] for gift in run.output["gifts"]}) == 3
