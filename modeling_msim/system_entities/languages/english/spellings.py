"""Abbreviations and misspellings of the English vocabulary, which are corrected before parsing."""

# Comma-separated groups: the canonical spelling, then its variants.
_VARIANTS = (
    "today tday, tomorrow tmrw tmr tmw tmrrw tomoz tommorow tommorrow tomorro tomo, yesterday yday yest, "
    "tonight tonite, night nite, morning morn mornin, afternoon arvo, next nxt, week wk, weeks wks, weekend wknd, "
    "month mth, months mths mos, year yr, years yrs, until untill, christmas xmas, "
    "wednesday wensday wendsday wednessday, thursday thurday thirsday, tuesday teusday, saturday saterday, "
    "january janurary, february febuary feburary febraury, hundred hundered, "
    "celsius celcius, centigrade centigrate, fahrenheit farenheit"
)
# Words that also match with one inner letter deleted, doubled or transposed.
_LONG_WORDS = (
    "monday tuesday wednesday thursday friday saturday sunday january february august september october november "
    "december tomorrow yesterday tonight morning afternoon evening midnight christmas hundred thousand million "
    "billion minutes dollars percent degrees celsius fahrenheit"
)


def _generate_typos(word: str) -> list[str]:
    indices = range(1, len(word) - 1)
    deletions = [word[:index] + word[index + 1 :] for index in indices]
    insertions = [word[: index + 1] + word[index:] for index in indices]
    transpositions = [word[:index] + word[index + 1] + word[index] + word[index + 2 :] for index in indices]
    return deletions + insertions + transpositions


SPELLINGS = {typo: word for word in _LONG_WORDS.split() for typo in _generate_typos(word) if typo != "minuets"}
SPELLINGS |= {variant: word for word, *variants in map(str.split, _VARIANTS.split(",")) for variant in variants}
