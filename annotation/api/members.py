"""A project's members, and its open invitations."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Pages, Serializer
from annotation.limits import LONGEST_INVITATION_DAYS, LONGEST_NAME
from annotation.models import Membership, Role
from annotation.selectors.access import require_server_owner
from annotation.services import members
from webapp.accounts import invitations
from webapp.accounts.names import account_named
from webapp.address import address_for
from webapp.models import Invitation


class RoleField(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(Role.choices, **options)

    def to_internal_value(self, data: Any) -> Role:
        return Role(super().to_internal_value(data))


class NewRole(Serializer):
    role = RoleField()


class MembershipSerializer(NewRole):
    id = serializers.IntegerField(source="user_id", read_only=True, help_text="The person's, in every project.")
    name = serializers.CharField(source="user.username", max_length=LONGEST_NAME)
    is_active = serializers.BooleanField(source="user.is_active", read_only=True)
    owns_server = serializers.BooleanField(source="user.is_superuser", read_only=True)


class InvitationSerializer(NewRole):
    id = serializers.IntegerField(read_only=True)
    note = serializers.CharField(max_length=LONGEST_NAME, default="", allow_blank=True, help_text="Whom it is for.")
    name = serializers.CharField(
        max_length=LONGEST_NAME,
        default="",
        allow_blank=True,
        help_text="For the server's owner: the newcomer's name, which may be one that label files credit.",
    )
    days = serializers.IntegerField(
        min_value=1, max_value=LONGEST_INVITATION_DAYS, default=invitations.DAYS, write_only=True
    )
    expires = serializers.DateTimeField(read_only=True)


class NewInvitationSerializer(InvitationSerializer):
    link = serializers.CharField(read_only=True, help_text="Given only this once.")


class Members(mixins.ListModelMixin, InProject[Membership]):
    queryset = Membership.objects.select_related("user")
    serializer_class = MembershipSerializer
    needs = Needs(viewer=["list"])
    pagination_class = Pages
    lookup_field, lookup_url_kwarg = "user", "pk"

    def create(self, request: Request, **url: Any) -> Response:
        """Add someone who has an account. For the server's owner, since a refusal tells that a name has none."""
        require_server_owner(self.user)
        asked = self.read(MembershipSerializer)
        return self.reply(members.admit(self.project, account_named(asked["user"]["username"]), asked["role"]), 201)

    @extend_schema(request=NewRole)
    def partial_update(self, request: Request, **url: Any) -> Response:
        return self.reply(members.admit(self.project, self.get_object().user, **self.read(NewRole)))

    def destroy(self, request: Request, **url: Any) -> Response:
        """Their labels stay, and what the queue had leased to them goes to others."""
        members.remove(self.project, self.get_object().user)
        return Response(status=204)


class Invitations(mixins.ListModelMixin, mixins.DestroyModelMixin, InProject[Invitation]):
    queryset = Invitation.objects.none()
    serializer_class = InvitationSerializer
    pagination_class = Pages

    def get_queryset(self) -> Any:
        return invitations.pending().filter(project=self.project)

    @extend_schema(responses={201: NewInvitationSerializer})
    def create(self, request: Request, **url: Any) -> Response:
        """A link that lets one person in."""
        terms = self.read(InvitationSerializer)
        invitation, link = invitations.invite(self.project, author=self.user, address=address_for(request), **terms)
        return Response(InvitationSerializer(invitation).data | {"link": link}, 201)
