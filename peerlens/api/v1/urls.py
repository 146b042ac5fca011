from django.urls import URLPattern, URLResolver, include, path

from peerlens.api.operations import Operation, resource
from peerlens.api.v1 import (
    account,
    assessment,
    batches,
    committee,
    exports,
    flags,
    grades,
    imports,
    jobs,
    links,
    papers,
    pay,
    people,
    queue,
    ranking,
    reviews,
    runs,
    scores,
    venues,
)


def route(pattern: str, name: str, **operations: Operation) -> URLPattern:
    return path(pattern, resource(**operations), name=name)


of_a_batch = [
    route("", "batch", get=batches.get_batch, delete=batches.discard_batch),
    route("reviews/", "batch-reviews", get=batches.list_batch_reviews),
    route("quote/", "quote", get=batches.get_quote),
    route("publish/", "publish", post=batches.publish_batch),
    route("status/", "batch-status", get=batches.get_batch_status),
    route("control/", "control", post=batches.control_batch),
    route("people/", "asked", get=committee.list_asked_people),
    route("remind/", "remind", post=committee.remind),
    route("mail-merge/", "mail-merge", post=committee.make_mail_merge),
    route("assignments/", "assignments", get=pay.list_assignments),
    route("assignments/<int:number>/decide/", "decide", post=pay.decide_assignment),
    route("assignments/<int:number>/bonuses/", "bonuses", post=pay.give_bonus),
    route("tasks/", "batch-tasks", get=pay.list_batch_tasks),
    route("payments/", "payments", get=pay.list_payments),
    route("cases/", "cases", get=pay.list_cases),
    route("cases/<int:number>/resolve/", "resolve", post=pay.resolve_case),
    route("links/", "links", get=links.list_links, post=links.add_link),
    route("links/<int:number>/", "link", delete=links.revoke_link),
    route("links/<int:number>/codes.csv", "codes", get=links.download_codes),
    route("owed.csv", "owed", get=links.download_owed),
    route("paid/", "paid", post=links.mark_paid),
]

of_a_venue: list[URLPattern | URLResolver] = [
    route("", "venue", get=venues.get_venue, patch=venues.change_venue),
    route("delete/", "delete", post=venues.delete_venue),
    route("next-edition/", "next-edition", post=venues.start_next_edition),
    route("steps/", "steps", get=venues.list_steps),
    route("rubric/", "rubric", get=venues.get_rubric, patch=venues.change_rubric),
    route("audit/", "audit", get=venues.list_audit_entries),
    route("imports/", "imports", post=imports.upload_files),
    route(
        "imports/<int:pk>/",
        "import",
        get=imports.get_import,
        patch=imports.change_import,
        delete=imports.discard_import,
    ),
    route("imports/<int:pk>/apply/", "apply", post=imports.apply_import),
    route("grade-imports/", "grade-imports", post=imports.import_grades),
    route("jobs/", "jobs", get=jobs.list_jobs),
    route("jobs/<int:pk>/", "job", get=jobs.get_job),
    route("people/", "people", get=people.list_people, post=people.add_person),
    route("people/<int:pk>/", "person", get=people.get_person, patch=people.change_person),
    route("people/<int:pk>/invite/", "invite", post=people.invite_person),
    route("relations/", "relations", get=people.list_relations, post=people.add_relation),
    route("relations/<int:pk>/", "relation", delete=people.remove_relation),
    route("papers/", "papers", get=papers.list_papers),
    route("papers/<int:pk>/", "paper", get=papers.get_paper),
    route("decisions/", "decisions", post=papers.record_decisions),
    route("decision-labels/", "labels", get=papers.list_decision_labels, post=papers.confirm_decision_labels),
    route("reviews/", "reviews", get=reviews.list_reviews),
    route("reviews/<int:pk>/", "review", get=reviews.get_review),
    route("reviews/<int:pk>/writer/", "writer", post=reviews.reveal_writer),
    route("reviews/<int:pk>/revision-requests/", "request-revision", post=reviews.request_revision),
    route(
        "reviews/<int:pk>/set-aside/", "set-aside", put=scores.set_score_aside, delete=scores.restore_score
    ),
    route("attention/", "attention", get=flags.get_attention),
    route("flags/", "flags", get=flags.list_flags),
    route("flags/<int:pk>/", "flag", patch=flags.change_flag),
    route("assessment/", "assessment", get=assessment.get_assessment, post=assessment.start_assessment),
    route("models/", "models", post=assessment.upload_model),
    route("trained-model/", "model", get=assessment.download_model, post=assessment.train_model),
    route("evaluation/", "evaluation", get=assessment.get_evaluation, post=assessment.start_evaluation),
    route("batches/", "batches", get=batches.list_batches, post=batches.draft_batch),
    route("committee-batches/", "committee-batches", post=committee.draft_committee_batch),
    path("batches/<int:pk>/", include(of_a_batch)),
    route(
        "feedback-release/", "release", get=committee.get_feedback_release, post=committee.release_feedback
    ),
    route("tasks/", "tasks", get=queue.list_tasks),
    route("tasks/<int:pk>/", "task", get=queue.get_task),
    route("tasks/<int:pk>/grade/", "task-grade", put=queue.grade_task),
    route("tasks/<int:pk>/decline/", "decline", post=queue.decline_task),
    route("opt-out/", "opt-out", get=queue.get_opt_out, put=queue.set_opt_out),
    route("revision-requests/", "revision-requests", get=queue.list_revision_requests),
    route("feedback/", "feedback", get=queue.get_feedback),
    route("grades/", "grades", get=grades.list_grades),
    route("grades/<int:pk>/", "grade", patch=grades.change_grade),
    route("graders/", "graders", get=grades.list_graders),
    route("ranking/", "ranking", get=ranking.get_ranking, post=ranking.start_ranking),
    route("ranking/papers/", "ranked-papers", get=ranking.list_ranked_papers),
    route("ranking/reviewers/", "reviewer-estimates", get=ranking.list_reviewer_estimates),
    route(
        "ranking/reviews/",
        "ranked-reviews",
        get=ranking.list_ranked_reviews,
        post=ranking.start_review_ranking,
    ),
    route("what-ifs/", "what-ifs", post=ranking.start_what_if),
    route("what-ifs/<int:pk>/", "what-if", get=ranking.list_what_if_changes),
    route("runs/", "runs", get=runs.list_runs),
    route("exports/", "exports", get=exports.list_exports),
    # DRF would leave a route that ends in `.{format}` out of the OpenAPI document.
    route("exports/<slug:table>.<slug:kind>", "export", get=exports.download_export),
]

urlpatterns = [
    route("token/", "token", get=account.get_token, delete=account.revoke_own_token),
    route("venues/", "venues", get=venues.list_venues, post=venues.create_venue),
    path("venues/<str:venue>/", include(of_a_venue)),
]
