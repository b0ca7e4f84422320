"""Other names for the same thing: US and United States, CA and California, Germany and German."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations

from sqlparley.text import words

LONGEST_CODE = 3
LEFT_OUT_OF_INITIALS = frozenset({"and", "at", "de", "for", "in", "of", "the"})

# A semicolon ends a thing, and commas part its names.
NAMES = {
    "country": """
    united states, usa, us, the us, united states of america, america, american;
    united kingdom, uk, gb, gbr, great britain, britain, british; england, english;
    united arab emirates, uae, ae, emirati; argentina, ar, arg, argentine, argentinian;
    australia, au, aus, australian; austria, at, aut, austrian; belgium, be, bel, belgian;
    brazil, br, bra, brasil, brazilian; canada, ca, can, canadian; chile, cl, chl, chilean;
    china, cn, chn, prc, chinese; colombia, co, col, colombian; croatia, hr, hrv, croatian;
    czech republic, cz, cze, czechia, czech; denmark, dk, dnk, danish; egypt, eg, egy, egyptian;
    finland, fi, fin, finnish; france, fr, fra, french; germany, de, deu, ger, deutschland, german;
    greece, gr, grc, greek; hong kong, hk, hkg; hungary, hu, hun, hungarian;
    iceland, is, isl, icelandic; india, in, ind, indian; indonesia, id, idn, indonesian;
    iran, ir, irn, iranian; ireland, ie, irl, irish; israel, il, isr, israeli;
    italy, it, ita, italian; japan, jp, jpn, japanese; kenya, ke, ken, kenyan;
    malaysia, my, mys, malaysian; mexico, mx, mex, mexican; morocco, ma, mar, moroccan;
    netherlands, nl, nld, holland, dutch; new zealand, nz, nzl; nigeria, ng, nga, nigerian;
    norway, no, nor, norwegian; pakistan, pk, pak, pakistani; peru, pe, per, peruvian;
    philippines, ph, phl, filipino; poland, pl, pol, polish; portugal, pt, prt, portuguese;
    romania, ro, rou, romanian; russia, ru, rus, russian federation, russian;
    saudi arabia, sa, sau, ksa, saudi; scotland, scottish; singapore, sg, sgp, singaporean;
    south africa, za, zaf, south african; spain, es, esp, spanish; sweden, se, swe, swedish;
    south korea, kr, kor, korea, republic of korea, korean; switzerland, ch, che, swiss;
    taiwan, tw, twn, taiwanese; thailand, th, tha, thai; turkey, tr, tur, turkiye, turkish;
    ukraine, ua, ukr, ukrainian; vietnam, vn, vnm, vietnamese; wales, welsh""",
    "region": """
    africa, african; asia, asian; europe, european; north america, north american;
    south america, south american; latin america, latam; asia pacific, apac""",
    "state": """
    alabama, al; alaska, ak; arizona, az; arkansas, ar; california, ca, calif; colorado, co;
    connecticut, ct; delaware, de; district of columbia, dc; florida, fl; georgia, ga; hawaii, hi;
    idaho, id; illinois, il; indiana, in; iowa, ia; kansas, ks; kentucky, ky; louisiana, la;
    maine, me; maryland, md; massachusetts, ma; michigan, mi; minnesota, mn; mississippi, ms;
    missouri, mo; montana, mt; nebraska, ne; nevada, nv; new hampshire, nh; new jersey, nj;
    new mexico, nm; new york, ny; north carolina, nc; north dakota, nd; ohio, oh; oklahoma, ok;
    oregon, or; pennsylvania, pa; rhode island, ri; south carolina, sc; south dakota, sd;
    tennessee, tn; texas, tx; utah, ut; vermont, vt; virginia, va; washington, wa;
    west virginia, wv; wisconsin, wi; wyoming, wy; alberta, ab; british columbia, bc; manitoba, mb;
    new brunswick, nb; nova scotia, ns; ontario, on; quebec, qc; saskatchewan, sk;
    new south wales, nsw; queensland, qld; tasmania, tas; victoria, vic""",
    "city": """
    new york, new york city, nyc, ny; los angeles, la; san francisco, sf, san fran;
    las vegas, vegas; philadelphia, philly; rio de janeiro, rio; washington dc, dc""",
    "month": """
    january, jan; february, feb; march, mar; april, apr; june, jun; july, jul; august, aug;
    september, sep, sept; october, oct; november, nov; december, dec""",
    "day": """
    monday, mon; tuesday, tue, tues; wednesday, wed; thursday, thu, thur, thurs; friday, fri;
    saturday, sat; sunday, sun""",
    "sex": "female, f, woman, women, girl; male, m, man, men, boy",
}
COLUMN_NAMES = {
    "country": ("country", "countries", "nation", "ctry", "cntry", "citizen", "origin"),
    "state": ("state", "province"),
    "city": ("city", "cities", "town"),
    "sex": ("sex", "gender"),
}


@dataclass(frozen=True)
class Form:
    key: str
    family: str

    def fits(self, place: str) -> bool:
        """A code means what its table and column say: CA is Canada here, California there."""
        if len(self.key) > LONGEST_CODE or self.key in ("usa", "uk", "uae", "nyc"):
            return True
        return any(name in place.lower() for name in COLUMN_NAMES.get(self.family, [self.family]))


def spelling_key(text: str) -> str:
    """The same for 'U.S.A.' and 'usa', and for 'Rock & Roll' and 'rock and roll'."""
    parts = words(text)
    if len(parts) > 2:
        parts[1:-1] = [part for part in parts[1:-1] if part != "and"]
    return "".join(parts)


def other_forms(text: str) -> list[Form]:
    return _forms().get(spelling_key(text), [])


def initials(text: str) -> str:
    """Of a name such as 'Bank of New York'; empty for one word, or for what is no name."""
    parts = [part for part in words(text) if part not in LEFT_OUT_OF_INITIALS]
    is_name = 2 <= len(parts) <= 6 and all(part.isalpha() and len(part) > 1 for part in parts)
    return "".join(part[0] for part in parts) if is_name else ""


@cache
def _forms() -> dict[str, list[Form]]:
    forms: dict[str, list[Form]] = {}
    for family, things in NAMES.items():
        for thing in things.split(";"):
            keys = [spelling_key(name) for name in thing.split(",")]
            for key, other in permutations(keys, 2):
                forms.setdefault(key, []).append(Form(other, family))
    return forms
