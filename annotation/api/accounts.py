"""One's own account and tokens, and for the server's owner everyone's account."""

from typing import Any

from django.contrib.auth import password_validation, update_session_auth_hash
from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import Pages, Serializer, View
from annotation.api.members import RoleField
from annotation.limits import LONGEST_NAME
from annotation.selectors.access import require_server_owner
from ml.errors import EarmarkError
from webapp.accounts import attempts, control, invitations, tokens
from webapp.address import address_for
from webapp.models import Token


class PlaceSerializer(Serializer):
    project = serializers.CharField()
    role = RoleField()


class AccountSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(source="username", read_only=True)
    is_active = serializers.BooleanField()
    owns_server = serializers.BooleanField(source="is_superuser")
    has_password = serializers.BooleanField(source="has_usable_password", read_only=True)
    signed_in = serializers.DateTimeField(source="last_login", read_only=True, allow_null=True)
    memberships = PlaceSerializer(many=True, read_only=True)


class NewPassword(Serializer):
    old_password = serializers.CharField(default="", allow_blank=True, trim_whitespace=False, help_text="If any.")
    new_password = serializers.CharField(trim_whitespace=False)
    again = serializers.CharField(required=False, trim_whitespace=False, help_text="If given, it must be the same.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.pop("again", attrs["new_password"]) != attrs["new_password"]:
            raise serializers.ValidationError("The two new passwords differ.")
        password_validation.validate_password(attrs["new_password"], self.context["view"].user)
        return attrs


class LinkSerializer(Serializer):
    link = serializers.CharField()


class TokenSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=LONGEST_NAME, help_text="What it is for.")
    created = serializers.DateTimeField(read_only=True)
    used = serializers.DateTimeField(read_only=True, allow_null=True, help_text="When last, to within an hour.")


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Given only this once.")


class Account(View[User]):
    serializer_class = AccountSerializer

    def retrieve(self, request: Request) -> Response:
        """Who you are."""
        return self.reply(control.everyone().get(pk=self.user.pk))

    @extend_schema(request=NewPassword, responses={204: None})
    def password(self, request: Request) -> Response:
        """Change your password. That signs out your other browsers, and leaves your tokens."""
        control.change_password(self.user, **self.read(NewPassword))
        if not request.auth:
            update_session_auth_hash(request, self.user)
        return Response(status=204)

    @extend_schema(request=LinkSerializer)
    def join(self, request: Request) -> Response:
        """Accept an invitation."""
        if not (invitation := invitations.find(self.read(LinkSerializer)["link"].rstrip("/").rpartition("/")[2])):
            attempts.count_wrong_secret(request)
            raise EarmarkError(invitations.SPENT)
        invitations.accept(invitation, self.user)
        return self.retrieve(request)


class Tokens(mixins.ListModelMixin, mixins.DestroyModelMixin, View[Token]):
    """Your own API tokens."""

    queryset = Token.objects.none()
    serializer_class = TokenSerializer
    pagination_class = Pages

    def get_queryset(self) -> QuerySet[Token]:
        return self.user.tokens.all()

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request) -> Response:
        token, secret = tokens.create(self.user, **self.read(TokenSerializer))
        return Response(TokenSerializer(token).data | {"token": secret}, 201)


class People(mixins.ListModelMixin, mixins.RetrieveModelMixin, View[User]):
    """Everyone's account, for the server's owner."""

    queryset = control.everyone()
    serializer_class = AccountSerializer
    pagination_class = Pages

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_server_owner(self.user)

    def partial_update(self, request: Request, **url: Any) -> Response:
        """Deactivating an account ends its sessions, tokens and invitations. Its labels stay."""
        return self.reply(control.change(self.get_object(), by=self.user, **self.read(AccountSerializer, partial=True)))

    @extend_schema(request=None, responses=LinkSerializer)
    @action(["POST"], detail=True)
    def reset(self, request: Request, **url: Any) -> Response:
        """End their password, sessions, tokens and invitations. With the link they choose a new password."""
        return Response({"link": control.reset_password(self.get_object(), address_for(request), by=self.user)})
