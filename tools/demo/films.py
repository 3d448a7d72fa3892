"""Synthetic film ratings in MovieLens's layout: invented titles, and viewers with planted tastes.

Each viewer loves one genre, likes a second and dislikes a third, and mostly watches what they like.
A rating is the film's quality plus the viewer's generosity, taste and some noise.

    python3 -m tools.demo.films FOLDER
"""

import csv
import itertools
import random
import sys
from dataclasses import dataclass
from pathlib import Path

# A title is one beginning and one ending, so that its genre can be read from it.
TITLE_PARTS = {
    "Sci-Fi": (
        "Signal from|Last Shuttle to|The Androids of|Orbiting|Cryosleep on|The Wormhole at",
        "Kepler Station|the Ninth Moon|Proxima Deep|Titan Colony|the Ion Belt|Nebula Six",
    ),
    "Western": (
        "Showdown at|The Marshal of|Six Riders from|Stagecoach to|Dust over|The Outlaws of",
        "Coyote Gulch|Dry Fork|Rattler Mesa|Tin Cup Ridge|Buzzard Creek|Fort Sorrow",
    ),
    "Horror": (
        "The Haunting of|Whispers in|It Waits in|The Thing under|Screams from|Never Enter",
        "Marrow House|the Drowned Chapel|Ward Thirteen|the Bone Cellar|Gallows Wood|the Cold Attic",
    ),
    "Romance": (
        "A Kiss in|Love Letters from|One Summer in|Our Waltz in|Marry Me in|Two Hearts in",
        "Lavender Bay|Old Lisbon|the Rose Garden|Willow Lane|the Paris Rain|Honey Harbour",
    ),
    "Crime": (
        "The Heist at|Murder on|The Informer of|No Alibi on|Dirty Money on|The Fixer of",
        "Pier Nineteen|Canal Row|the Night Ferry|Ledger Street|the Lower Docks|Vault Avenue",
    ),
    "Animation": (
        "Pip the Penguin|Captain Waffles|Little Otter|Bumble and Moss|Tilly the Tractor|Sir Snail",
        "Goes to Sea|Saves the Circus|Learns to Fly|Finds a Friend|Bakes a Cake|Joins the Band",
    ),
    "Fantasy": (
        "The Dragon of|The Last Wizard of|The Elf Queen of|A Sword for|The Runes of|Quest for",
        "Emberfell|the Glass Kingdom|Thornmere|the Seven Towers|Mistwold|the Sunken Crown",
    ),
    "Comedy": (
        "My Boss Ruined|Three Idiots at|Grandma Crashes|How Not to Run|Oops, We Sold|Late for",
        "the Office Party|the Bake Sale|the Family Reunion|Clown College|the Dog Show|Band Camp",
    ),
}
GENRES = list(TITLE_PARTS)


@dataclass(frozen=True)
class Film:
    id: str
    title: str
    genre: str
    quality: float
    fame: float


def favourite_genre(user: int) -> str:
    """Users are numbered from 1."""
    return GENRES[(user - 1) % len(GENRES)]


def invent_films(chance: random.Random) -> list[Film]:
    films: list[Film] = []
    for genre, parts in TITLE_PARTS.items():
        for beginning, ending in itertools.product(*(part.split("|") for part in parts)):
            title = f"{beginning} {ending} ({chance.randint(1970, 2020)})"
            quality = chance.gauss(0, 0.3)
            fame = chance.lognormvariate(quality, 0.5)
            films.append(Film(str(len(films) + 1), title, genre, quality, fame))
    return films


def invent_ratings(user: int, films: list[Film], chance: random.Random) -> dict[str, float]:
    loved = favourite_genre(user)
    liked, disliked = chance.sample([genre for genre in GENRES if genre != loved], 2)
    taste = {loved: 1.4, liked: 0.6, disliked: -1.4}
    interest = {loved: 16, liked: 5}
    weights = [film.fame * interest.get(film.genre, 1) for film in films]
    generosity = chance.gauss(3, 0.25)
    ratings = {}
    for film in chance.choices(films, weights, k=chance.randint(25, 70)):
        stars = generosity + film.quality + taste.get(film.genre, 0) + chance.gauss(0, 0.45)
        ratings[film.id] = min(5.0, max(0.5, round(2 * stars) / 2))
    return ratings


def write_films(folder: Path, users: int = 1200, seed: int = 1) -> list[Film]:
    """Writes movies.csv and ratings.csv, the same for the same seed, and returns the films."""
    chance = random.Random(seed)
    films = invent_films(chance)
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "movies.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["movieId", "title", "genres"])
        writer.writerows([film.id, film.title, film.genre] for film in films)
    with open(folder / "ratings.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["userId", "movieId", "rating", "timestamp"])
        for user in range(1, users + 1):
            for film, rating in invent_ratings(user, films, chance).items():
                writer.writerow([user, film, rating, chance.randint(1_600_000_000, 1_700_000_000)])
    return films


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_films(Path(sys.argv[1]))
