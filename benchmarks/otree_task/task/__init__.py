"""Twenty rounds of four images and one yes-or-no answer."""

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models


class C(BaseConstants):
    NAME_IN_URL = "task"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 20


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    guess = models.BooleanField()


class Episode(Page):
    form_model = "player"
    form_fields = ("guess",)

    @staticmethod
    def vars_for_template(player):
        return {"images": [f"/static/{4 * player.round_number + n}.jpg" for n in range(4)]}


page_sequence = [Episode]
