"""The static classifier: weights for the strongest signs, over kinds of words alone.

benchmarks/fit_static_weights.py writes this file. Compiling starts from these weights.
"""

_TABLES = {
    "archive": (
        "-0.2 about cards ¦ 0.1 ending . ¦ -0.3 has all ¦ 0.2 has anymore ¦ 1.8 has archive ¦ "
        "0.2 has archive-ed ¦ 0.6 has away ¦ 0.5 has card ¦ -0.4 has in ¦ 0.3 has it ¦ 0.2 has off ¦ "
        "0.5 has so ¦ -0.2 has to ¦ -0.5 has word ¦ 1.0 lead clear ¦ 0.3 lead i 10 ¦ -0.4 mood CARD None ¦ "
        "0.6 pause  archive 00 ¦ 0.2 series  [] archive ¦ 0.2 size 2 0 ¦ 0.2 three , archive it ¦ "
        "0.7 three ^ the CARD ¦ 0.3 three the board $ ¦ 0.2 two , so ¦ 0.5 two archive it ¦ "
        "0.8 two archive-ed $ ¦ 0.4 two be archive-ed ¦ 0.2 two clear the ¦ 0.6 two it card ¦ "
        "0.9 two the board ¦ -0.4 two word $ ¦ -0.4 verb after None ¦ 0.2 verb archive ¦ "
        "0.5 verb archive archive  ¦ 0.2 verb archive-ed 10 ¦ 0.7 verb clear None ¦ 0.2 whole 0 1"
    ),
    "archive board": (
        "1.4 has archive ¦ 0.4 has board ¦ 0.2 has to ¦ -1.0 pause  ¦ -0.2 three the board $ ¦ "
        "1.0 two archive-ed $ ¦ 0.5 whole 0 1"
    ),
    "archive card": (
        "-0.1 like 1 0 0 000 ¦ -0.3 like 1 1 0 ¦ 0.5 like 3 3 0 ¦ 0.7 like id ¦ 0.2 place earlier 0 1 0 ¦ "
        "0.2 place inside CARD ¦ 0.2 place inside archive"
    ),
    "asks": (
        "-0.4 about ? ¦ 0.4 about cards ¦ -1.0 about if ¦ -0.7 about ill ¦ -0.1 about keep ¦ "
        "-0.5 about they ¦ -0.2 about tool ¦ -0.2 about was ¦ -0.8 about wh ¦ -0.5 among . ¦ "
        "-0.4 among description ¦ 0.3 among not ¦ -0.7 among the ¦ -0.2 among word ¦ -0.2 before CARD 0 ¦ "
        "-0.5 before a 0 ¦ 0.7 before ago 0 ¦ -0.6 before in 0 ¦ -0.9 before is 0 ¦ -0.5 before the 0 ¦ "
        "-0.4 before word 0 ¦ -1.0 bias ¦ 0.5 ending + ¦ -0.3 ending , ¦ -0.4 ending . ¦ -0.8 ending : ¦ "
        "-0.3 ending ? ¦ -0.5 foreign in ¦ -0.2 has CARD ¦ -0.3 has a ¦ -0.5 has and ¦ 0.3 has as ¦ "
        "-0.2 has back ¦ 0.7 has be ¦ 0.2 has board ¦ 0.2 has can ¦ 0.4 has card ¦ 0.6 has column ¦ "
        "-0.3 has create-ed ¦ 0.3 has fill ¦ 0.3 has get ¦ 0.5 has goes ¦ -0.4 has i ¦ -0.2 has ill ¦ "
        "-0.2 has in ¦ -0.5 has is ¦ 0.2 has mark ¦ -0.4 has move-ed ¦ -1.2 has or ¦ 0.3 has please ¦ "
        "-0.7 has please None ¦ 0.2 has restore ¦ -0.3 has said ¦ 0.3 has should ¦ 0.7 has so ¦ "
        "-0.1 has they ¦ -0.4 has was ¦ -0.3 has wh ¦ -0.3 has word-ed ¦ 0.3 has you ¦ -0.6 holds 00 ¦ "
        "-0.7 holds 01 ¦ -0.8 holds 11 ¦ -0.4 lead if ¦ -0.8 lead in ¦ -0.2 lead it ¦ -0.7 lead not ¦ "
        "-0.4 lead wh ¦ -0.2 list  . 0 None ¦ -0.2 mood CARD CARD 0 ¦ 0.3 mood i want 0 ¦ "
        "-0.3 mood is None ¦ -0.4 mood the None ¦ -0.6 mood the word 0 ¦ 0.5 next None 0 0 ¦ "
        "-0.5 next None 1 0 ¦ -0.4 next None 1 1 ¦ -0.6 next archive 1 0 ¦ -0.4 next archive 1 1 ¦ "
        "-0.2 next move 1 1 ¦ -0.9 pause  ¦ -0.3 pause  after None 10 ¦ -1.1 pause , ¦ 0.3 pause , and ¦ "
        "-1.1 pause : ¦ -1.2 retracted ¦ 0.3 series  [] mark ¦ 0.4 series  [] rename ¦ -0.3 size 4 1 ¦ "
        "0.1 size 6 0 ¦ -0.2 size 9 0 ¦ 0.2 size 9 1 ¦ -0.3 three a card for ¦ -0.3 three the CARD to ¦ "
        "0.3 two , so ¦ -0.3 two ^ i ¦ -0.4 two ^ if ¦ -0.3 two ^ in ¦ -0.4 two ^ is ¦ -0.3 two ^ it ¦ "
        "0.3 two ^ rename ¦ -0.4 two ^ wh ¦ -0.3 two a card ¦ -0.3 two and the ¦ 0.4 two card $ ¦ "
        "0.7 two i want ¦ -0.2 two if i ¦ -0.2 two is the ¦ 0.4 two it board ¦ -0.2 two it word ¦ "
        "0.3 two not word ¦ -0.3 two to archive ¦ -0.6 two word $ ¦ -0.1 two word archive-ed ¦ "
        "0.3 two word be ¦ -0.6 verb after None ¦ 0.5 verb archive archive  ¦ -0.2 verb archive-ing ¦ "
        "0.5 verb clear None ¦ -0.2 verb move-ed ¦ 0.2 verb restore 00 ¦ -1.2 whole 0 0 ¦ -1.2 whole 0 1 ¦ "
        "-1.1 whole 1 0"
    ),
    "card": (
        "0.4 closes CARD 1 ¦ 1.1 first inside 1 ¦ 1.0 l the ¦ -0.3 like 1 1 0 ¦ -0.8 like 1 1 1 ¦ "
        "0.2 like 2 2 0 ¦ 0.5 like 2 3 0 ¦ 0.5 like 3 0 1 000 ¦ 1.9 like id ¦ 0.8 ll and the ¦ "
        "0.3 lr the card ¦ 0.3 opens QUOTE 1 ¦ 1.2 outdone inside 0 1 ¦ -0.4 part 1 1 ¦ -0.3 passes 1 ¦ "
        "0.8 place earlier 0 1 0 ¦ 0.5 place earlier 1 1 0 ¦ 0.7 place inside ¦ 0.7 place inside  ¦ "
        "1.3 place inside CARD ¦ 0.5 place inside the ¦ -0.2 place later 0 ¦ -0.9 place later 1 ¦ "
        "0.2 r and ¦ 0.2 r card ¦ 0.4 r one ¦ 0.2 rr and the"
    ),
    "column": (
        "0.2 case X exact ¦ 0.5 how exact ¦ 0.8 how exact for 0 ¦ -0.4 how part ¦ 0.3 l for ¦ 0.3 l the ¦ "
        "0.4 l | ¦ -0.4 ll CARD to ¦ 0.4 ll | | ¦ 0.2 lr to | ¦ -0.6 place earlier 0 0 ¦ "
        "0.2 place earlier 0 bullet \n ¦ -0.8 place earlier 0 to ¦ -0.6 place earlier 1 0 ¦ "
        "-0.2 place earlier 1 0 1 1 ¦ 0.5 place earlier 1 | ¦ 0.6 place inside  ¦ 0.3 place inside  , ¦ "
        "0.3 place inside . . ¦ 0.6 place inside 0 ¦ 0.5 place inside 1 ¦ 0.4 place inside and | ¦ "
        "0.2 place inside in ¦ 1.1 place inside to ¦ -0.6 place later 0 0 ¦ -0.2 place later 0 1 ¦ "
        "-0.1 place later 0 to ¦ 0.5 place later 1 0 0 2 ¦ -0.4 place later 1 0 1 1 ¦ "
        "0.2 place later 1 1 0 2 ¦ -0.7 place later 1 1 1 1 ¦ 0.2 r : ¦ 0.4 r column ¦ -0.2 r word"
    ),
    "create": (
        "-0.6 about board ¦ 0.2 about cards ¦ -0.3 about wh ¦ -0.4 among CARD ¦ 1.5 among cards ¦ "
        "0.3 among word ¦ -0.3 before a 1 ¦ 0.5 before create 1 ¦ 0.2 before word 0 ¦ 0.2 before word 1 ¦ "
        "-0.4 bias ¦ -0.5 ending . ¦ -0.2 ending | ¦ 0.2 goes on create 1 ¦ -0.4 has CARD ¦ 0.3 has a ¦ "
        "-0.9 has all ¦ -0.4 has and ¦ 0.4 has card ¦ -0.2 has digits ¦ -1.0 has it ¦ 0.4 has new ¦ "
        "-0.5 has the ¦ -0.7 holds 10 ¦ 0.5 lead create 01 ¦ 0.1 list and | 0 create ¦ 0.5 mood i also 0 ¦ "
        "-0.6 next None 0 1 ¦ -0.5 pause  ¦ -0.3 pause . ¦ 0.7 pause bullet ¦ "
        "0.2 series and [] after create ¦ -0.4 size 5 1 ¦ 0.7 three ^ word $ ¦ 0.8 three the word $ ¦ "
        "0.4 two ^ word ¦ -0.3 two word , ¦ -0.2 verb archive None ¦ 0.8 verb create None ¦ "
        "0.6 verb create-noun ¦ 0.5 verb create-noun None ¦ 0.2 whole 0 0 ¦ -0.3 whole 0 1 ¦ "
        "-0.5 whole 1 1"
    ),
    "create column": (
        "0.2 how exact for 0 ¦ 0.6 how exact in 0 ¦ 0.7 l in ¦ 0.4 l the ¦ 0.4 place earlier 0 bullet \n ¦ "
        "0.3 place inside to ¦ -0.2 r . ¦ 0.6 r :"
    ),
    "create end": (
        "0.3 closes 0 create-ed x ¦ 0.2 closes 0 with x ¦ 0.4 leaves  ¦ 0.9 left create-ed ¦ "
        "0.2 left order ¦ 0.2 left the ¦ 0.4 r \n ¦ -0.5 r . ¦ -0.2 r COL ¦ 0.2 r with ¦ 0.9 rr , word ¦ "
        "0.5 rr and word ¦ 0.3 rr to COL ¦ 0.2 ww the word ¦ 0.2 ww word description"
    ),
    "create gap": (
        "0.6 described ¦ 0.3 gap 0 far ¦ 0.6 gap 1 in ¦ 0.7 gap 1 to ¦ 0.5 in gap 0 word ¦ "
        "0.7 in gap 1 in ¦ 0.7 in gap 1 to ¦ 0.5 places inside inside 1"
    ),
    "create start": (
        "0.7 case -X 0 ¦ -0.9 case Xx 0 ¦ -0.5 case xx 0 ¦ -0.3 l . ¦ 0.7 l called ¦ 1.1 l create ¦ "
        "0.9 l for ¦ 0.2 l is ¦ -0.3 l | ¦ 0.4 ll card to ¦ 0.8 ll word , ¦ -0.3 ll | | ¦ "
        "0.6 lw create word ¦ 0.3 lw for word ¦ -0.2 opens 0 archive ¦ 0.7 opens 0 create-noun ¦ "
        "0.5 opens 1 after create ¦ 0.2 skipped a ¦ 1.1 skipped card ¦ 0.8 skipped create ¦ "
        "0.6 skipped for ¦ 0.4 skipped is ¦ -0.2 skipped it ¦ -1.0 skipped the ¦ -0.4 skipped to ¦ "
        "0.3 skips create ¦ -0.2 soon , ¦ 0.2 soon the ¦ 0.3 w change ¦ 0.2 w other ¦ 0.8 w word ¦ "
        "0.6 ww word the ¦ 0.2 ww word-ing word"
    ),
    "create text": (
        "-0.7 inside , ¦ 0.4 inside change ¦ -0.2 inside i ¦ -0.3 inside it ¦ 0.8 inside other ¦ "
        "0.2 inside word ¦ -0.2 over , [] | ¦ -0.4 plain 1 ¦ -0.7 size 1 ¦ -0.5 size 10 ¦ 0.4 size 3 ¦ "
        "0.2 size 4 ¦ 0.5 size 5"
    ),
    "describe board": (
        "0.3 about board ¦ 0.3 bias ¦ 1.6 has description ¦ 0.2 has to ¦ 0.4 next None 0 1 ¦ "
        "0.2 size 9 0 ¦ 0.6 whole 1 1"
    ),
    "describe board end": ("0.4 closes 1 | - ¦ 0.8 leaves  ¦ 0.4 r | ¦ 0.4 rr | |"),
    "describe board start": ("-0.2 case xx 0 ¦ 0.2 skipped board ¦ 0.9 skipped description"),
    "describe board text": ("0.5 over , 0 ¦ 0.2 over , x ¦ -0.4 size 3 ¦ 0.2 size 7 ¦ 0.2 size 8"),
    "description": ("-0.6 about board ¦ 0.1 two the description ¦ -0.2 verb after None"),
    "description end": ("0.6 closes 1 | - ¦ -0.3 left word ¦ 0.6 r | ¦ 0.6 rr | |"),
    "description start": ("0.2 l : ¦ 0.2 ll description to ¦ 0.6 skipped description ¦ 0.3 w number"),
    "description text": (
        "-0.9 inside description ¦ 0.9 over , 0 ¦ -0.6 size 2 ¦ -0.5 size 3 ¦ -0.2 size 4 ¦ 0.6 size 7"
    ),
    "end": (
        "0.8 closes 0 as x ¦ 0.3 closes 0 create-ed x ¦ 0.2 closes 0 in x ¦ 0.3 closes 0 instead - ¦ "
        "-0.3 closes 0 the x ¦ 1.0 leaves  ¦ 0.3 leaves from now in ¦ 0.3 leaves instead ¦ 0.2 left as ¦ "
        "0.6 left create-ed ¦ 0.3 left instead ¦ 0.5 left is ¦ 0.3 left now ¦ 0.7 left please ¦ "
        "0.3 left should ¦ 0.3 left the ¦ 0.2 left wh ¦ -1.0 left word ¦ 0.5 r \n ¦ 0.4 r , ¦ -0.5 r COL ¦ "
        "0.8 r as ¦ 0.3 r instead ¦ -0.3 r it ¦ 0.2 r please ¦ -0.6 r the ¦ 0.3 rr from now ¦ "
        "-0.4 rr in word ¦ 0.2 rr please | ¦ 0.5 w CARD ¦ 0.2 w QUOTE ¦ -0.8 w in ¦ -0.2 w it ¦ "
        "-0.6 w please ¦ 0.8 w word ¦ 0.7 ww CARD word ¦ 0.2 ww QUOTE QUOTE ¦ 0.3 ww and word ¦ "
        "0.7 ww word CARD ¦ 0.3 ww word word ¦ 0.2 ww word word-ing"
    ),
    "matching": (
        "0.8 has all ¦ 0.6 has archive ¦ 0.4 has cards ¦ 0.4 has cards archive ¦ -0.6 has word ¦ "
        "0.1 two all the ¦ 0.5 verb archive ¦ 0.4 verb archive None ¦ 0.2 verb archive archive "
    ),
    "matching end": ("1.0 w CARD"),
    "matching start": ("0.2 case xx 0 ¦ 0.7 l matching ¦ 2.0 skipped all ¦ 0.3 skipped archive ¦ 0.7 w CARD"),
    "matching text": ("-1.3 card 0 0 ¦ 1.9 card 0 1 ¦ -0.2 inside word ¦ 0.8 size 1"),
    "missing card": (
        "-0.8 best None ¦ -0.4 has CARD ¦ -0.3 has it ¦ 0.6 has one ¦ -0.7 has word ¦ -0.6 id 0 0 0 ¦ "
        "-0.5 id 0 0 1"
    ),
    "missing column": ("-1.0 named 0 0 ¦ -0.9 named 0 1 ¦ -0.4 two ^ CARD"),
    "missing text": (
        "-0.4 bias ¦ 1.3 has a ¦ 0.7 has name ¦ -1.4 has word ¦ 0.6 next None 0 0 ¦ 0.6 pause  ¦ "
        "0.2 series  [] change ¦ 0.5 series  [] create ¦ 0.8 two a new ¦ -0.3 two word $ ¦ "
        "-0.5 whole 0 1 ¦ -0.2 whole 1 0 ¦ 0.9 whole 1 1"
    ),
    "move": (
        "-0.2 about keep ¦ -1.5 about not ¦ 0.2 about please ¦ -0.5 before word 0 ¦ -0.3 before word 1 ¦ "
        "-0.9 bias ¦ 0.8 ending and ¦ -1.0 has archive ¦ -0.4 has is ¦ 0.3 has mark ¦ -0.5 has not ¦ "
        "-0.5 has order ¦ 0.5 has so ¦ -0.3 has the ¦ 0.3 has to ¦ -0.4 holds 00 ¦ -0.2 holds 11 ¦ "
        "0.8 lead CARD 11 ¦ -0.3 lead in ¦ 0.6 lead the ¦ 0.6 mood CARD None ¦ 0.9 mood can the 1 ¦ "
        "-0.2 pause  move 11 ¦ 0.2 size 4 1 ¦ -0.3 size 9 0 ¦ 0.3 three ^ CARD to ¦ 0.5 three ^ can the ¦ "
        "0.2 two CARD should ¦ -0.3 two CARD word ¦ 0.9 two COL $ ¦ 0.4 two ^ can ¦ 0.3 two be move-ed ¦ "
        "0.2 two goes in ¦ 0.3 two move it ¦ 0.2 two move-ed to ¦ 0.2 two please $ ¦ 0.2 two put it ¦ "
        "-0.4 two word $ ¦ -0.3 two word in ¦ 0.2 verb move ¦ 0.9 verb move 10 ¦ 0.3 verb move None ¦ "
        "-0.2 whole 0 1"
    ),
    "move card": (
        "0.4 lr the and ¦ -0.4 outdone inside 1 1 ¦ 0.4 place inside CARD ¦ 0.2 place inside move ¦ 0.3 r and"
    ),
    "move column": (
        "0.3 place inside  ¦ -0.3 place inside  | ¦ 0.3 place inside 0 ¦ 0.4 place inside 1 ¦ "
        "0.6 place inside to ¦ -0.6 place later 0 0 ¦ 0.5 place later 1  and ¦ 0.2 place later 1 1 ¦ "
        "0.3 r now ¦ 0.5 rr . |"
    ),
    "move gap": (
        "0.2 gap 1 far ¦ 1.1 places inside inside 1 ¦ 0.8 state 00 0 ¦ -2.9 state 00 1 ¦ -0.6 state 01 0"
    ),
    "no card": (
        "1.9 has archive ¦ 1.4 has archive-ed ¦ 1.0 has board ¦ 0.2 has it ¦ 0.3 has word ¦ 0.2 words 1 1"
    ),
    "no column": (
        "0.4 named 0 0 ¦ -0.3 named 0 1 ¦ 0.5 named earlier 1 exact also ¦ 0.5 two ^ create ¦ "
        "-0.3 two ^ word ¦ 0.7 two a card ¦ 0.7 two card called ¦ 0.6 two for word ¦ 0.4 two new card"
    ),
    "nothing": (
        "0.6 about ago ¦ 0.2 about all ¦ -0.4 about board ¦ -0.2 about cards ¦ 0.4 about if ¦ "
        "0.4 about said ¦ 0.5 about tool ¦ 0.3 about wh ¦ 0.6 after not ¦ -0.3 after please ¦ "
        "0.5 among archive ¦ -0.6 among board ¦ 0.5 among called ¦ 0.2 among move ¦ 0.5 among says ¦ "
        "-0.3 among should ¦ -0.3 before , 1 ¦ -0.9 before : 1 ¦ -0.3 before CARD 1 ¦ -0.5 before ago 0 ¦ "
        "0.1 before ago 1 ¦ 0.7 before and 0 ¦ -0.2 before column 1 ¦ -0.6 before is 0 ¦ "
        "-0.4 before number 1 ¦ 0.7 before says 0 ¦ -0.7 before so 0 ¦ 0.5 bias ¦ 0.4 ending . ¦ "
        "0.3 ending ? ¦ 0.5 foreign in ¦ 0.7 has CARD ¦ 0.1 has a ¦ -0.4 has as ¦ 0.2 has back ¦ "
        "-0.7 has be ¦ -0.3 has board ¦ -0.4 has can ¦ -0.4 has card ¦ 0.1 has clear-ed ¦ "
        "-0.6 has column ¦ 0.3 has create-ed ¦ -0.3 has fill ¦ -0.3 has get ¦ -0.5 has goes ¦ 0.3 has i ¦ "
        "0.2 has ill ¦ 0.3 has is ¦ -0.2 has mark ¦ 0.4 has move-ed ¦ 1.2 has or ¦ 0.3 has order ¦ "
        "-0.3 has please ¦ -0.2 has restore ¦ 0.5 has said ¦ -0.4 has should ¦ 0.2 has they ¦ "
        "0.5 has was ¦ 0.4 has word ¦ -0.3 has you ¦ 1.3 holds 11 ¦ -0.5 lead get ¦ 0.5 lead in ¦ "
        "-0.2 lead mark ¦ -0.9 lead move ¦ 0.8 lead not ¦ -0.8 lead put ¦ 0.2 lead wh ¦ "
        "0.2 list  . 0 None ¦ -0.2 list  | 0 None ¦ -0.2 mood get archive 0 ¦ -0.8 mood i want 0 ¦ "
        "-0.3 mood word the 0 ¦ -0.4 next None 0 0 ¦ -0.2 next None 0 1 ¦ 0.2 next None 1 0 ¦ "
        "-0.2 next create 1 0 ¦ 0.1 next move 1 0 ¦ -0.2 only long None ¦ 0.6 pause  ¦ "
        "0.4 pause  after None 01 ¦ -0.3 pause  after None 10 ¦ 0.2 pause  archive 10 ¦ -0.2 pause , so ¦ "
        "0.3 pause and ¦ 1.2 retracted ¦ -0.1 series  [] after None ¦ -0.2 series , so [] after None ¦ "
        "-0.3 size 2 0 ¦ -0.1 size 4 0 ¦ 0.6 size 7 0 ¦ 0.6 size 9 0 ¦ -0.2 size 9 1 ¦ "
        "-0.2 three ^ move it ¦ -0.6 three ^ word it ¦ 0.3 three a card for ¦ -0.6 three for me $ ¦ "
        "0.3 three the CARD to ¦ -0.2 two ^ archive ¦ -0.9 two ^ create ¦ 0.4 two ^ i ¦ -0.1 two ^ mark ¦ "
        "0.2 two ^ not ¦ -0.8 two ^ put ¦ 0.4 two ^ the ¦ 0.2 two ^ wh ¦ 0.3 two a card ¦ "
        "-0.2 two archive-ed $ ¦ 0.5 two description $ ¦ -0.7 two i want ¦ 0.2 two if i ¦ 0.2 two is the ¦ "
        "-0.4 two it board ¦ -0.3 two not word ¦ 0.3 two the CARD ¦ 0.3 two to archive ¦ 0.2 two word $ ¦ "
        "0.1 two word archive-ed ¦ -0.3 two word be ¦ -0.2 verb after None 10 ¦ "
        "-0.4 verb archive archive  ¦ 0.3 verb archive-ed None ¦ 0.2 verb archive-ing ¦ "
        "-0.2 verb create None ¦ -0.4 verb create-noun None ¦ 0.3 verb move-ed ¦ -1.0 verb put None ¦ "
        "0.2 whole 1 1"
    ),
    "order": (
        "0.6 has column ¦ 0.5 has column move ¦ 1.1 has order ¦ 0.5 has the ¦ 0.2 next None 0 0 ¦ "
        "0.3 pause  ¦ 1.5 position 0 ¦ -0.8 position 1 ¦ 0.2 verb move None"
    ),
    "order column": ("0.7 case X exact ¦ 1.4 last 0 0"),
    "rename board": ("0.4 has board ¦ 1.5 has name ¦ 1.0 has rename ¦ 0.4 two the board"),
    "rename board end": ("0.3 w word ¦ 0.1 ww word word"),
    "rename board start": (
        "1.1 case xX 0 ¦ -0.2 case xx 0 ¦ 0.8 l board ¦ 0.2 skipped rename ¦ 0.2 soon word"
    ),
    "rename board text": ("0.6 size 2 ¦ 0.5 size 3"),
    "start": (
        "1.9 case -X 0 ¦ -1.8 case Xx 0 ¦ 0.5 case x- 0 ¦ 1.4 case xX 0 ¦ -1.1 case xx 0 ¦ -0.6 l , ¦ "
        "1.6 l : ¦ -0.6 l a ¦ 1.1 l as ¦ 0.4 l be ¦ 0.9 l called ¦ 0.4 l create ¦ -0.6 l in ¦ "
        "0.2 l matching ¦ 2.0 l says ¦ -0.8 l the ¦ 0.7 l to ¦ 1.2 l with ¦ -0.9 l | ¦ 0.4 ll card to ¦ "
        "0.9 ll description to ¦ -0.9 ll | | ¦ -0.3 lw a word ¦ 0.1 lw card word ¦ 0.2 lw create word ¦ "
        "-1.0 lw the word ¦ 0.3 opens 0 create-noun ¦ 0.6 opens 1 after create ¦ -0.5 skipped , ¦ "
        "0.8 skipped : ¦ 0.3 skipped be ¦ 0.8 skipped called ¦ 0.4 skipped card ¦ 0.2 skipped cards ¦ "
        "0.3 skipped is ¦ 1.1 skipped name ¦ 0.3 skipped new ¦ -0.5 skipped number ¦ 0.4 skipped rename ¦ "
        "-1.0 skipped word ¦ -0.3 soon , ¦ -0.2 soon COL ¦ -0.3 soon card ¦ -0.2 soon to ¦ 0.3 soon word ¦ "
        "0.3 w CARD ¦ 1.0 w QUOTE ¦ -0.6 w i ¦ -0.5 w the ¦ -0.3 w to ¦ 0.4 w word ¦ 1.0 ww QUOTE QUOTE ¦ "
        "0.2 ww word CARD ¦ 0.8 ww word word ¦ 0.2 ww word word-ed ¦ -0.3 ww word | ¦ "
        "0.2 ww word-ing word"
    ),
    "suggest": (
        "0.2 about all ¦ 0.7 about cards ¦ 0.9 about wh ¦ -0.5 bias ¦ 1.2 has a ¦ 1.3 has and ¦ "
        "1.6 has cards ¦ 0.5 has cards None ¦ 0.6 has create ¦ 0.6 has fill ¦ 1.5 has for ¦ -0.2 has it ¦ "
        "1.6 has number ¦ 0.2 has of ¦ 0.8 has suggest ¦ 0.6 has think ¦ 1.2 has up ¦ 1.2 has with ¦ "
        "1.0 has you ¦ -0.5 holds 00 ¦ 0.4 lead fill ¦ 0.5 mood word None ¦ -0.2 pause  ¦ 0.5 pause ? ¦ "
        "0.7 size 9 0 ¦ 0.7 size 9 1 ¦ 0.3 two and create ¦ 0.3 two word $ ¦ 0.4 two word a ¦ "
        "0.2 two word and ¦ 0.5 two you word ¦ 0.8 verb suggest ¦ 0.9 verb suggest None"
    ),
    "text": (
        "-0.2 card 1 1 ¦ -0.6 inside , ¦ 0.9 inside CARD ¦ -0.2 inside COL ¦ -0.3 inside a ¦ "
        "0.3 inside and ¦ -0.7 inside as ¦ -1.4 inside be ¦ -0.5 inside board ¦ -0.5 inside can ¦ "
        "-0.7 inside card ¦ -0.7 inside description ¦ 1.0 inside digits ¦ -0.6 inside is ¦ "
        "-1.6 inside it ¦ 0.5 inside keep ¦ -0.4 inside name ¦ -0.2 inside new ¦ -0.2 inside now ¦ "
        "0.2 inside number ¦ -0.5 inside please ¦ -0.3 inside so ¦ -0.3 inside the ¦ -0.7 inside to ¦ "
        "-0.5 inside with ¦ 0.3 inside word-ed ¦ 0.3 inside word-ing ¦ -0.5 inside you ¦ -0.6 over  [] | ¦ "
        "0.3 over , [] , ¦ 0.3 over and 0 ¦ -0.9 plain 1 ¦ -0.4 quote 0 0 ¦ -0.3 quote 0 1 ¦ "
        "1.0 quote 1 1 ¦ -1.4 size 1 ¦ -0.7 size 2 ¦ 0.2 size 5 ¦ 0.4 size 6"
    ),
    "title": (
        "-1.0 bias ¦ -0.1 ending . ¦ -0.4 has in ¦ 0.8 has name ¦ -0.4 has the ¦ -0.5 has to ¦ "
        "-0.3 holds 10 ¦ -0.5 next None 0 0 ¦ -0.4 pause  ¦ 0.6 series  [] change ¦ "
        "1.0 series  [] rename ¦ 0.2 two ^ rename ¦ 0.2 verb change ¦ 0.4 verb rename ¦ -0.2 whole 0 1 ¦ "
        "-0.5 whole 1 1"
    ),
    "title end": ("0.1 w word"),
    "title start": (
        "0.5 case xX 0 ¦ -0.5 case xx 0 ¦ 0.5 skipped called ¦ 0.4 skipped change ¦ 0.7 skipped name ¦ "
        "0.2 soon CARD"
    ),
    "title text": ("-0.3 inside , ¦ 1.0 inside CARD ¦ -0.2 quote 0 0"),
    "unarchive board": (
        "0.3 has - ¦ 1.0 has again ¦ 1.3 has back ¦ 1.6 has board restore ¦ 1.0 has out ¦ "
        "0.8 has restore ¦ 0.4 three out of the ¦ 0.4 two it board ¦ 0.4 two out of ¦ 0.4 two word - ¦ "
        "0.4 verb restore"
    ),
    "unknown card": (
        "0.5 elsewhere 0 0 1 ¦ -1.1 elsewhere 1 1 1 ¦ 2.4 gap the card ¦ -0.6 has CARD ¦ -0.2 has a ¦ "
        "-0.6 has board ¦ 0.5 has can ¦ 0.2 has card ¦ -0.2 has in ¦ -0.3 has it ¦ -0.2 has one ¦ "
        "0.3 has the ¦ -0.3 id 0 0 0 ¦ -0.3 words 0 0 ¦ -0.4 words 0 1"
    ),
    "unknown column": (
        "1.4 foreign to ¦ 1.2 named 0 0 ¦ 0.3 two CARD card ¦ 0.5 two CARD to ¦ 0.3 two ^ CARD ¦ "
        "0.7 two ^ move ¦ 0.4 two column $ ¦ 0.2 two the CARD"
    ),
    "unsupported": (
        "-0.4 about wh ¦ 0.4 ending ? ¦ -0.8 has , ¦ 0.2 has CARD ¦ 0.5 has a ¦ 0.3 has column ¦ "
        "0.3 has digits ¦ 2.2 has extra ¦ 0.3 has in ¦ -0.6 has is ¦ 0.2 has it ¦ 0.4 has mark ¦ "
        "1.2 has other ¦ 0.2 has the ¦ 0.5 has tool None ¦ 0.4 has word ¦ -0.7 holds 00 ¦ "
        "0.2 lead create ¦ 0.2 lead create 10 ¦ -0.3 lead the ¦ -0.2 lead word ¦ 0.2 list  | 0 None ¦ "
        "1.0 mood other other ¦ 0.2 mood put put ¦ 0.3 next None 0 0 ¦ 0.2 size 4 0 ¦ 0.7 size 8 1 ¦ "
        "-0.3 size 9 0 ¦ 0.2 three the CARD card ¦ 0.7 two ^ other ¦ 0.9 two the CARD ¦ 0.6 two word $ ¦ "
        "0.1 verb after None 10 ¦ 1.1 verb create create  ¦ 0.5 verb mark ¦ 0.3 verb mark None ¦ "
        "0.3 verb other other  ¦ 0.4 verb put put  ¦ -0.2 whole 0 1 ¦ 1.4 whole 1 1"
    ),
    "update card": (
        "0.3 outdone earlier 1 0 0 ¦ 0.3 part 0 0 ¦ 0.2 place inside change ¦ 0.7 place inside rename"
    ),
    "update gap": ("0.5 in gap 1 description"),
}
STATIC_WEIGHTS = {
    name: {entry.partition(" ")[2]: float(entry.partition(" ")[0]) for entry in entries.split(" ¦ ")}
    for name, entries in _TABLES.items()
}
