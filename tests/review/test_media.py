"""The media that Label Studio serves, which come through us with our token."""

from base64 import urlsafe_b64encode
from io import BytesIO
from urllib.parse import unquote

import pytest
import requests
from PIL import Image

from tests.support.build import annotation, choice, task

CONFIG = """<View><Image name="text" value="$image"/>
  <Choices name="label" toName="text"><Choice value="cat"/></Choices></View>"""
MEDIUM = "/projects/1/media/0/1"


@pytest.fixture
def show(proxy, site):
    """Makes task 1 point at an address, and gives the address that its page has the browser load."""

    def address_on_page(address):
        site.run(CONFIG, [task(1, annotation(1, choice("cat")), data={"image": address})])
        return next((image["src"] for image in site.get("tasks/1").find("img")), None)

    return address_on_page


def upload(studio, name, content):
    project = studio.create_project(CONFIG)
    url, headers = (
        f"{studio.url}/api/projects/{project.id}/import",
        {"Authorization": f"Token {studio.token}"},
    )
    requests.post(url, files={"file": (name, content)}, headers=headers).raise_for_status()
    return project.tasks(resolve_uri="false")[0]["data"]["image"]


def test_an_uploaded_image_comes_through_whole_or_in_part(studio, proxy, show, site):
    png = BytesIO()
    Image.new("RGB", (30, 20), "teal").save(png, "PNG")
    path = upload(studio, "a cat.png", png.getvalue())
    for address in (path, proxy.url + path):
        assert show(address) == MEDIUM
        with site.client.get(MEDIUM) as reply:
            assert (reply.content_type, reply.data) == ("image/png", png.getvalue())
            assert "sandbox" in reply.headers["Content-Security-Policy"]
            assert studio.token not in str(reply.headers)


def test_a_player_can_seek(studio, site):
    path = upload(studio, "tone.png", bytes(range(200)))
    site.run(CONFIG, [task(1, annotation(1, choice("cat")), data={"image": path})])
    with site.client.get(MEDIUM, headers={"Range": "bytes=150-"}) as reply:
        assert (reply.status_code, reply.data) == (206, bytes(range(150, 200)))
        assert reply.headers["Content-Range"] == "bytes 150-199/200"


def test_an_uploaded_svg_is_refused(studio, show, site):
    assert show(upload(studio, "drawing.svg", b'<svg xmlns="http://www.w3.org/2000/svg"/>')) == MEDIUM
    site.get(MEDIUM, 415)


def test_no_other_path_is_asked_for(proxy, show, site):
    for address in (
        "/api/users/",
        f"{proxy.url}/api/users/",
        "/data/upload/../../api/users/",
        "/data/upload/%2e%2e/%2E%2E/api/users/",
        "/data/upload/%252e%252e/api/users/",
        "/data/upload/..\\..\\api/users/",
        "/data/local-files/?d=../secret.png",
        "upload/../secret.png",
        "javascript:void(0)",
        "data:text/html,hello",
    ):
        assert show(address) is None, address
        site.get(MEDIUM, 404)
    assert proxy.requests == []


def test_media_on_another_host_is_left_to_the_browser(studio, proxy, show, site):
    elsewhere = f"{studio.url}/static/samples/sample.jpg"
    assert show(elsewhere) == elsewhere
    site.get(MEDIUM, 404)
    assert proxy.requests == []


def test_an_upload_known_only_by_its_key_is_asked_for_in_label_studios_storage(proxy, show, site):
    png = {"Content-Type": "image/png"}
    proxy.on("GET", "/storage-data/uploaded/", lambda exchange: exchange.reply(200, b"pixels", png))
    assert show("upload/1/cat.png") == MEDIUM
    assert site.get(MEDIUM).source == "pixels"
    assert proxy.requests == [("GET", "/storage-data/uploaded/?filepath=upload/1/cat.png")]


def test_a_redirect_is_not_followed(proxy, show, site):
    moved = {"Location": f"{proxy.url}/static/samples/sample.jpg"}
    proxy.on("GET", "/data/upload/", lambda exchange: exchange.reply(302, headers=moved))
    show("/data/upload/1/cat.png")
    site.get(MEDIUM, 502)
    assert proxy.requests == [("GET", "/data/upload/1/cat.png")]


def test_the_signed_address_of_a_file_in_cloud_storage_goes_to_the_browser(proxy, show, site):
    signed = f"{proxy.url}/bucket/cat.png?signature=1"
    proxy.on("GET", "/resolve/", lambda exchange: exchange.reply(303, headers={"Location": signed}))
    assert show("s3://bucket/cat.png") == MEDIUM
    assert site.client.get(MEDIUM).location == signed
    encoded = urlsafe_b64encode(b"s3://bucket/cat.png").decode()
    assert [unquote(path) for _, path in proxy.requests] == [f"/projects/1/resolve/?fileuri={encoded}"]
