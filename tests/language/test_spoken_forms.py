"""What the voice is given to say."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aioverlay.language import languages, numerals
from aioverlay.language.for_the_ear import for_the_ear
from aioverlay.language.phrases import Phrases
from aioverlay.language.sentences import sentences

LANGUAGES = st.sampled_from(languages.CODES).map(languages.get)
AMOUNTS = st.integers(1, 999)
few = settings(max_examples=40)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("It is **very** _old_.", "It is very old."),
        ("## Opening hours", "Opening hours"),
        ("- Run `pip list` first", "Run pip list first"),
        ("See [the guide](https://example.com/a/b?c=d).[12]", "See the guide."),
        ("Go to https://www.example.com/a/b?c=d#e.", "Go to example.com."),
        ("| Day | Hours |", "Day, Hours"),
        ("|---|---|", ""),
        ("Well done 🎉", "Well done"),
        ("~~$64~~ $49", "struck out: 64 dollars, 49 dollars"),
        ("It costs $5.50, or £1, or €2.5 million.", "It costs 5 dollars 50, or 1 pound, or 2.5 million euros."),
        ("$5.05 or $9/month or -$25", "5.05 dollars or 9 dollars per month or minus 25 dollars"),
        ("Dr. Lee opens at 9 a.m. in the U.S.", "Doctor Lee opens at nine ay em in the U-S"),
        ("It fell to −41°C.", "It fell to minus 41 degrees Celsius."),
        ("Keep it <5 kg and ≥2 bar.", "Keep it less than 5 kilograms and at least 2 bar."),
        ("10^3 litres in 5~8 days", "10 to the power of 3 litres in 5 to 8 days"),
        ("10 - 3 = 7, not n-1", "10 minus 3 equals 7, not n minus 1"),
        ("3 m² at 5 mg/kg", "3 square metres at 5 milligrams per kilogram"),
        ("Add 1½ tsp, or ¼–½ tbsp.", "Add 1 and one half teaspoon, or one quarter to one half tablespoon."),
        ("Bake at 180°C/350°F.", "Bake at 180 degrees Celsius/350 degrees Fahrenheit."),
        ("""Cut ½" cubes; he is 5'10".""", "Cut one half inch cubes; he is 5 feet 10 inches."),
        ('A 9" tin, marked "size 2".', 'A 9 inches tin, marked "size 2".'),
        ("It lies at 51°30′12″.", """It lies at 51 degrees 30'12"."""),
        ("Founded in 1348 by Edward III.", "Founded in thirteen forty-eight by Edward the third."),
        ("Then I saw 1348 people in World War II.", "Then I saw 1348 people in World War two."),
        ("It ends on 2027-03-09.", "It ends on the ninth of March twenty twenty-seven."),
        ("Open Monday–Friday, 9:05–11:30.", "Open Monday to Friday, nine oh five to eleven thirty."),
        ("Call 020 7946 0321.", "Call 0 2 0, 7 9 4 6, 0 3 2 1."),
        ("The ZIP code is 60614, and 60614 live there.", "The ZIP code is 6 0 6 1 4, and 60614 live there."),
        ("Kyoto (京都市) is far from Москва.", "Kyoto is far from Moskva."),
    ],
)
def test_english(text, said):
    assert for_the_ear(text) == said


@pytest.mark.parametrize(
    ("language", "text", "said"),
    [
        (
            "de",
            "Am 3. Oktober um 9:05 Uhr, z. B. 2 EL",
            "Am dritten Oktober um neun Uhr fünf, zum Beispiel 2 Esslöffel",
        ),
        ("de", "im 19. Jahrhundert für 1.234,50 €", "im neunzehnten Jahrhundert für 1.234 Euro 50"),
        ("fr", "Le 1er mai à 9h30, au XIXe siècle", "Le premier mai à neuf heures trente, au dix-neuvième siècle"),
        ("fr", "Louis XIV a 1 000 000 sujets", "Louis quatorze a 1 000 000 sujets"),
        ("es", "Felipe II y Alfonso XIII, -3,5 kg", "Felipe segundo y Alfonso trece, menos 3,5 kilogramos"),
        ("it", "Il 1 maggio 1905, € 5,50", "Il primo maggio millenovecentocinque, 5 euro 50"),
        ("it", "Il 1° ottobre, 5° sotto zero", "Il primo ottobre, 5 gradi sotto zero"),
        ("pt", "R$ 5,50 em 09/03/2027", "5 reais 50 em nove de março de dois mil e vinte e sete"),
        ("nl", "Willem III reed 80 km/u", "Willem de derde reed 80 kilometer per uur"),
    ],
)
def test_other_languages(language, text, said):
    assert for_the_ear(text, language) == said


@pytest.mark.parametrize("code", languages.CODES)
def test_each_language_has_all_that_english_has(code):
    language, english = languages.get(code), languages.get("en")
    for table in ("rules", "forms", "symbols", "messages", "fractions"):
        assert getattr(language, table).keys() == getattr(english, table).keys()
    for rules in (*language.rules.values(), *language.ordinal_endings.values(), *language.ordinal_after.values()):
        assert numerals.spelled(21, language, rules)[0].isalpha()
    for symbol in language.units:
        assert symbol not in for_the_ear(f"3 {symbol}", code).split()


@few
@given(LANGUAGES, st.sampled_from("-−–"), AMOUNTS, st.sampled_from(["{}", "{}°C", "${}", "{} €", "{}%", "{} kg"]))
def test_a_negative_amount_stays_negative(language, dash, amount, form):
    said = for_the_ear(f"Total: {dash}{form.format(amount)}", language.code)
    assert f"{language.symbols['−']} {amount}" in said


@few
@given(LANGUAGES, st.integers(1, 99), st.sampled_from(["-", "–", "~", " – "]), AMOUNTS)
def test_a_range_is_no_subtraction(language, low, dash, high):
    assert for_the_ear(f"{low}{dash}{high} km", language.code).startswith(f"{low} {language.forms['range']} {high} ")


@few
@given(LANGUAGES, AMOUNTS, st.sampled_from("^<>≤≥=≠≈±×÷+*/√∑∈→"), st.sampled_from(["", " "]), st.integers(10, 99))
def test_a_symbol_between_numbers_is_never_dropped(language, left, symbol, gap, right):
    said = for_the_ear(f"{left}{gap}{symbol}{gap}{right}", language.code)
    assert re.fullmatch(rf"{left} (?:\D*[^\W\d]\D*|/) {right}", said)


@few
@given(LANGUAGES, st.dates().filter(lambda date: date.day > 1), st.integers(1100, 2099))
def test_a_date_keeps_its_day_and_year(language, date, year):
    said = for_the_ear(f"{year}-{date:%m-%d}", language.code)
    assert numerals.spelled(date.day, language, language.rules["day"]) in said
    assert said.endswith(numerals.spelled(year, language, language.rules["year"]))


@few
@given(LANGUAGES, st.times())
def test_a_time_keeps_its_hour_and_minute(language, time):
    said = for_the_ear(f"{time:%H:%M}", language.code)
    assert said.startswith(numerals.spelled(time.hour, language, language.rules["hour"]))
    assert not time.minute or said.endswith(numerals.spelled(time.minute, language))


@few
@given(LANGUAGES, st.sampled_from(["0{} {} {}", "+{} {} {}", "({}) {}-{}", "{}-{}-{}"]), *[st.integers(100, 999)] * 3)
def test_a_phone_number_is_said_digit_by_digit(language, form, area, exchange, line):
    number = form.format(area, exchange, line)
    assert re.findall(r"\d+", for_the_ear(number, language.code)) == re.findall(r"\d", number)


@given(LANGUAGES, st.text() | st.text("0123456789 .,:/-^$€%°IVXemh½²()", max_size=30))
def test_any_text_can_be_said(language, text):
    assert not any(unicodedata.category(character)[0] in "SC" for character in for_the_ear(text, language.code))


@pytest.mark.parametrize("piece", [".", "\n", " ", ", ", "1", "1,", "111 ", "1-", "[a](", "*a", "www.", "> ", "a", "$"])
def test_a_long_run_of_anything_does_not_hang(piece):
    """At this length, work that grows with the square of it would outlast the suite's time limit."""
    text = "1 " + piece * (300_000 if piece in ".\n" else 40_000 // len(piece)) + " x"
    assert for_the_ear(text).endswith("x")
    assert sentences(text)[-1].endswith("x")
    phrases = Phrases()
    phrases.add(text)
    assert phrases.take(final=True).upto


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Am 3. Oktober kam z. B. Dr. Müller."),
        ("de", "Er sagte: „Es war 1990.“"),
        ("fr", "M. Dupont dit : « Oui. »"),
        ("es", "¿Vino la Sra. García?"),
        ("it", "Lo dice il dott. Rossi a pag. 5."),
        ("pt", "Fale com a Dra. Silva."),
        ("nl", "Vraag het dhr. Jansen."),
    ],
)
def test_sentences_end_by_their_own_language(language, text):
    assert sentences(f"{text} Anna ok.", language) == [text, "Anna ok."]


def test_a_reply_is_spoken_in_the_language_that_it_is_written_in():
    phrases = Phrases(["de", "en"])
    phrases.add("The tower is 5 m tall.")
    phrase = phrases.take(final=True)
    assert (phrase.language, phrase.speech) == ("en", "The tower is 5 metres tall.")
