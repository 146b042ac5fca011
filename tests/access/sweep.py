"""Tries every route as everyone: plainly, and then with each filter and form that anyone was offered."""

from collections import defaultdict
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.urls import Resolver404, resolve
from rest_framework import serializers

from tests.access.routes import discover, missing_like

VALUES_A_FILTER = 3


def sweep(world, elsewhere, visitors):
    routes = [route for route in discover() if route.rule and route.can_be_filled]
    replies, offers = [], Offers(world)
    for route in routes:
        for visitor in visitors.values():
            for url in _urls(route, world, elsewhere, visitor):
                replies += [visitor.ask(route, method, url) for method in methods_of(route)]
        if query := world.arrivals.get(route.name):
            urls = [route.url(world, row) for row in route.rows(world)]
            replies += [visitors["worker"].ask(route, "GET", url, query) for url in urls]
    for reply in replies:
        offers.read(reply)
    opened = {(reply.who, reply.url) for reply in replies if reply.status not in (401, 403, 404, 405)}
    for route in routes:
        # The chair without conflicts may see everything, so no filter or form could show them more.
        for visitor in (each for each in visitors.values() if admits(route, each) and each.who != "chair"):
            own = [url for url in _urls(route, world, elsewhere, visitor) if (visitor.who, url) in opened][:1]
            # A form may act on a row whose page does not open.
            shut = [route.url(world, row) for row in route.hidden_rows(world)]
            shut += [route.url(world, missing_like(route.rows(world)[0]))] if shut else []
            for method, sent, headers in offers.of(route):
                for url in own if method == "GET" else own + shut:
                    replies.append(visitor.ask(route, method, url, sent, headers))
    return replies


def methods_of(route):
    return [method.upper() for method in route.operations] or ["GET", "POST"]


def admits(route, visitor, method=None):
    """Whether the route's stated rule lets this visitor reach its view."""
    if route.operations and not visitor.token:
        return False
    operation = route.operations.get((method or "").lower())
    roles = (operation or route.rule).roles
    if roles:
        return visitor.role in roles
    return route.rule.name != "signed in" or bool(visitor.session)


def _urls(route, world, elsewhere, visitor):
    rows = route.rows(world)
    if route.rule.name == "token":
        # One person has been given the token. Everyone else guesses.
        holder = "worker" if route.name.startswith("crowd:") else "reviewer"
        guess = [rows[0] | {"token": "missing"}]
        rows = guess + rows if visitor.who == holder else guess
    elif not admits(route, visitor):
        rows = rows[:1]
    elif "pk" in route.parameters:
        rows = [*rows, *route.hidden_rows(world), route.rows(elsewhere)[0], missing_like(rows[0])]
    return [route.url(world, row) for row in rows]


class Offers:
    """The filters and forms of each route, learnt from the pages and from the API's operations."""

    def __init__(self, world):
        self.filters = defaultdict(lambda: defaultdict(dict))  # by route, by name, the values in order
        self.forms = defaultdict(dict)
        self.polled = set()
        paper, review = world.conflict, world.conflict.reviews.earliest("pk")
        author = paper.relations.filter(kind="author").earliest("pk").member
        # Each search stops short of a whole marker, so that its echo is not taken for a leak.
        self.searches = [world.marker(kind)[:-1] for kind in ("conflict", "other")] + [paper.external_id]
        # What to type into fields: whatever might make a refusal or a result tell of the conflict.
        self.typed = {
            **dict.fromkeys(["paper", "paper_id"], paper.external_id),
            **dict.fromkeys(["picked", "reviews", "review_id"], review.external_id),
            **dict.fromkeys(["person", "reviewer_id", "reviewers"], author.external_id),
            "gold": f"{review.external_id}=3",
            "email": "new@example.org",
            "reward": "2.00",
        }
        self.row_filters = {"paper": paper.pk, "review": review.pk, "reviewer": author.pk}

    def read(self, reply):
        if reply.method != "GET" or reply.status != 200:
            return
        forms = defaultdict(list)
        for tag, attributes, form in reply.elements:
            if "hx-get" in attributes:
                self.polled.add(_route_at(reply.url, attributes["hx-get"]))
            if tag == "a" and "?" in attributes.get("href", ""):
                for name, value in parse_qsl(urlsplit(attributes["href"]).query, keep_blank_values=True):
                    self.filters[_route_at(reply.url, attributes["href"])][name][value] = None
            elif form is not None:
                forms[id(form)].append((tag, attributes, form))
        for elements in forms.values():
            self._read_form(reply.url, elements)

    def _read_form(self, url, elements):
        form, fields, buttons, select = elements[0][2], defaultdict(list), [], None
        for tag, attributes, _ in elements:
            name, value = attributes.get("name"), attributes.get("value")
            if tag == "select":
                select = name
            elif tag == "option" and value:
                fields[select].append(value)
            elif tag == "button":
                buttons.append({name: value or ""} if name else {})
            elif tag in ("input", "textarea") and name and attributes.get("type") != "file":
                fields[name] += (
                    self.searches if attributes.get("type") == "search" else [self._fill(attributes)]
                )
        route = _route_at(url, form.get("action", ""))
        if form.get("method", "get").lower() == "get":
            for name, values in fields.items():
                self.filters[route][name] |= dict.fromkeys(values)
            return
        for button in buttons:
            sent = {
                name: values[0] for name, values in fields.items() if name != "csrfmiddlewaretoken"
            } | button
            self.forms[route].setdefault((*sent, *button.values(), sent.get("action")), sent)

    def _fill(self, attributes):
        usual = {"number": attributes.get("min", "1"), "checkbox": "on"}.get(attributes.get("type"), "1")
        return attributes.get("value") or self.typed.get(attributes["name"], usual)

    def of(self, route):
        """Requests as (method, what is sent, headers)."""
        if route.operations:
            for method, operation in route.operations.items():
                yield from self._of_operation(method.upper(), operation)
            return
        filters = self.filters[route.name]
        for name, values in filters.items():
            values = [self.row_filters[name], *values] if name in self.row_filters else list(values)
            for value in values[:VALUES_A_FILTER]:
                yield "GET", {name: _short_of_a_marker(value)}, None
        for value in self.searches if "q" in filters and "text" in filters else ():
            yield "GET", {"q": value, "text": "on"}, None
        if route.name in self.polled:
            yield "GET", {}, {"HX-Request": "true"}
        for sent in self.forms[route.name].values():
            yield "POST", {name: _short_of_a_marker(value) for name, value in sent.items()}, None

    def _of_operation(self, method, operation):
        fields = operation.takes().fields
        if method != "GET":
            body = {
                name: self._value(name, f) for name, f in fields.items() if f.required or name in self.typed
            }
            yield from [(method, body, None)] if body and not operation.uploads else []
            return
        switches = {name: "true" for name, f in fields.items() if isinstance(f, serializers.BooleanField)}
        for name, field in fields.items():
            typed = [self.typed[name]] if name in self.typed else ["1"]
            values = self.searches if name == "q" else list(getattr(field, "choices", typed))
            for value in values[:VALUES_A_FILTER]:
                yield "GET", {name: value} | (switches if name == "q" else {}), None

    def _value(self, name, field):
        if isinstance(field, serializers.Serializer):
            return {inner: self._value(inner, each) for inner, each in field.fields.items()}
        if isinstance(field, serializers.DictField):
            return {self.typed["review_id"]: 3} if name == "gold" else {self.typed["paper_id"]: ""}
        value = next(iter(field.choices)) if hasattr(field, "choices") else self.typed.get(name, "1")
        return [value] if isinstance(field, serializers.ListField) else value


def _route_at(page, target):
    try:
        return resolve(urlsplit(urljoin(page, target)).path).view_name
    except Resolver404:
        return None


def _short_of_a_marker(value):
    """A track or a label holds a marker, and a page may echo what it was sent."""
    return str(value).replace("x \"'>", " \"'>")
