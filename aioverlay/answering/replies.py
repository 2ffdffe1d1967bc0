"""The few replies that no model words, in each language."""

from aioverlay.language.terms import language_of

NOT_ON_PAGE = {
    "en": "The page doesn't say.",
    "de": "Das steht nicht auf der Seite.",
    "fr": "La page ne le dit pas.",
    "es": "La página no lo dice.",
    "it": "La pagina non lo dice.",
    "pt": "A página não diz.",
    "nl": "Dat staat niet op de pagina.",
}
CANNOT = {
    "en": "I can't do that.",
    "de": "Das kann ich nicht.",
    "fr": "Je ne peux pas faire cela.",
    "es": "No puedo hacer eso.",
    "it": "Non posso farlo.",
    "pt": "Não posso fazer isso.",
    "nl": "Dat kan ik niet.",
}
CANNOT_HERE = {
    "en": "I can't do that here. It needs a browser tab, with --browser.",
    "de": "Das kann ich hier nicht. Dazu braucht es einen Browser-Tab, mit --browser.",
    "fr": "Je ne peux pas faire cela ici. Il faut un onglet de navigateur, avec --browser.",
    "es": "No puedo hacer eso aquí. Hace falta una pestaña del navegador, con --browser.",
    "it": "Non posso farlo qui. Serve una scheda del browser, con --browser.",
    "pt": "Não posso fazer isso aqui. É preciso um separador do navegador, com --browser.",
    "nl": "Dat kan ik hier niet. Daarvoor is een browsertabblad nodig, met --browser.",
}
OKAY = {"en": "Okay.", "de": "Gut.", "fr": "D'accord.", "es": "Vale.", "it": "Va bene.", "pt": "Certo.", "nl": "Goed."}


def in_language_of(request: str, reply: dict[str, str]) -> str:
    return reply[language_of(request)]
