from django.db import models

from annotation.models.projects import Project, Tier


class Batch(models.Model):
    """Apart from the project's own row, so that saving a label does not wait for whoever has locked that."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    #: Changes to annotations since a round was last asked for.
    pending = models.PositiveIntegerField(default=0)

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return f"{self.pending} pending in {self.project}"


class Round(models.Model):
    """One retraining in one space. Its arrays are files in the project's `rounds` folder, named here by their stems."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    space = models.CharField(max_length=40)
    #: The size of the pool when the space was fitted.
    space_segments = models.PositiveIntegerField()
    parts = models.JSONField()
    #: For each unit that a tier has, by name: the stem of its space and its one part, and what they were made from.
    units = models.JSONField(default=dict, db_default={})
    #: The project's `recuts` that its parts have caught up with.
    recuts = models.PositiveIntegerField(default=0)
    segments = models.PositiveIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="round_number_is_unique")]

    def __str__(self) -> str:
        return f"round {self.number}"

    def parts_of(self, unit: str) -> tuple[str, ...]:
        if not unit:
            return tuple(self.parts)
        return (self.units[unit]["stem"],) if unit in self.units else ()


class Fit(models.Model):
    """What a round made of one tier. It stands until a later round finds the tier or the pool changed."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="fits")
    tier = models.ForeignKey(Tier, models.CASCADE, related_name="fits")
    #: A hash of everything that it was made from.
    fingerprint = models.CharField(max_length=64)
    examples = models.PositiveIntegerField()
    classes = models.PositiveIntegerField()
    #: The ids of the labels that have only one example.
    lone = models.JSONField(default=list)
    #: Segments that are still in the pool.
    unlabelled = models.PositiveIntegerField()
    #: The stem of a file with a suggestion for each row of the pool. Blank until there is a model.
    suggestions = models.CharField(max_length=40, blank=True)
    #: How many unlabelled segments each label is suggested for, by the label's id.
    suggested = models.JSONField(default=dict)
    #: The mean confidence of those suggestions.
    confidence = models.FloatField(null=True)
    #: Leave-one-out scores on the examples.
    accuracy = models.FloatField(null=True)
    uar = models.FloatField(null=True)
    #: On a rating tier: between the examples' ratings and those of models that were fitted without them.
    correlation = models.FloatField(null=True)
    ccc = models.FloatField(null=True)
    #: What the model chose for this tier, in words, if anything.
    choice = models.CharField(max_length=100, blank=True)
    #: How many examples each label has, by its id. On a rating tier, this and `suggested` count by nearest stop.
    labelled = models.JSONField(default=dict)
    #: The share of the suggestions that differ from those of the last fit with another number of examples.
    changed = models.FloatField(null=True)
    #: The time that people spent on the tier, up to the last annotation that was counted.
    spent_ms = models.PositiveBigIntegerField(null=True)
    timed_until = models.DateTimeField(null=True)

    # What the checks say of the suggestions. Each score is an `Estimate`, and the recalls are by label id.
    checks = models.PositiveIntegerField(default=0)
    skipped_checks = models.PositiveIntegerField(default=0)
    #: Checks that were split, or were not voice, and so have no one label.
    void_checks = models.PositiveIntegerField(default=0)
    estimated_accuracy = models.JSONField(null=True)
    estimated_uar = models.JSONField(null=True)
    estimated_correlation = models.JSONField(null=True)
    estimated_ccc = models.JSONField(null=True)
    recalls = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tier", "round"], name="one_fit_a_round")]

    def __str__(self) -> str:
        return f"{self.tier} in {self.round}"
