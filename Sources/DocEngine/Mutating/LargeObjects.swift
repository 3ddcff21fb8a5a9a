import DocCore
import DocSource
import DocSyntax

/// `update` on a file that is one large object. It goes straight to the members that it names, and so costs no more
/// than they do.
extension Mutator {
    /// Nil, with nothing done, where the whole object is needed.
    func changeLargeObject(by change: Stage.Change, in reading: Pipeline, stage: Stage) throws -> WriteOutcome? {
        guard case .collection(let name) = reading.source.kind,
            let address = try catalog.address(of: name), address.location.fileSize >= PartialReading.leastSize,
            !(reading.stages + [stage]).flatMap(\.expressions).contains(where: {
                $0.containsDescendant(where: \.knowsItsCollection)
            }),
            catalog.declarations.definitions.isEmpty, catalog.declarations.schemas.isEmpty
        else { return nil }
        if reading.stages.isEmpty, let outcome = try changeInnerObject(by: change, of: reading.source, stage: stage) {
            return outcome
        }
        guard case .update(let assignments) = change,
            !assignments.contains(where: { $0.target.pathSteps?.contains(where: \.isWildcard) == true })
        else { return nil }
        return reading.stages.isEmpty
            ? try updateMembers(assignments, of: name, stage: stage)
            : try updateElements(assignments, of: name, in: reading, stage: stage)
    }

    /// `lock update packages.x.version = 1` is `lock.packages.x update version = 1`, and with `*` in place of `x` it
    /// streams through the members.
    private func changeInnerObject(by change: Stage.Change, of source: Expression, stage: Stage) throws -> WriteOutcome?
    {
        switch change {
        case .update(let assignments), .fill(let assignments):
            guard assignments.allSatisfy({ Dependencies(of: $0.value).isEmpty }) else { return nil }
        case .unset, .rename: break
        case .renameAll, .delete: return nil
        }
        let paths = change.paths
        let all = paths.map { ($0.documentSteps ?? []).map(\.patternStep) }
        guard !wantsDocuments, !all.joined().contains(nil),
            let whole = try Planner(compiler).collection(for: source, keying: .byIDUnlessEmpty),
            whole.table.isSingle
        else { return nil }
        var (holder, count) = (whole, 0)
        while all.allSatisfy({ $0.count > count + 1 && $0[count] == all[0][count] }), let step = all[0][count] {
            if step == .values, all.allSatisfy({ $0[count + 1]?.isWildcard == false }),
                try catalog.reopen(holder, keying: .always).table.isKeyed
            {
                count += 1
            }
            guard case .field(let name) = step,
                let member = try catalog.member(name.string, of: holder, keying: .never),
                member.table.isSingle, try catalog.reopen(member, keying: .always).table.isKeyed
            else { break }
            (holder, count) = (member, count + 1)
        }
        guard count > 1 || all[0].first == .values, count > 0 else { return nil }
        func rest(_ path: Expression) -> Expression {
            Expression(
                .path(Expression(.this, path.span), Array((path.documentSteps ?? []).dropFirst(count))), path.span)
        }
        let inner = Pipeline(source: source.appending(Array((paths[0].documentSteps ?? []).prefix(count))))
        return try changeRows(by: change.mappingPaths(rest), in: inner, stage: stage, whole: whole)
    }

    /// `cfg each list where … update …` is `cfg.list where … update …`, unless a key is involved.
    private func updateElements(_ assignments: [Assignment], of name: String, in reading: Pipeline, stage: Stage) throws
        -> WriteOutcome?
    {
        let (filters, declared) = (reading.stages.dropFirst(), catalog.declarations)
        let keys = ["id", "_id"] + (declared.keys.joined() + declared.relations.map(\.target)).compactMap(\.path.first)
        guard case .expand(.elements(let path)) = reading.stages[0].kind, let steps = path.documentSteps,
            steps.count == 1,
            filters.allSatisfy({ if case .filter = $0.kind { true } else { false } }),
            !Dependencies(of: filters + [stage]).contains(.outer),
            assignments.allSatisfy({ $0.target.documentSteps?.first?.fieldName.map(keys.contains) == false }),
            let list = try steps[0].fieldName.flatMap({ try catalog.list($0, in: name) })
        else { return nil }
        let direct = Pipeline(source: reading.source.appending(steps), stages: Array(filters))
        return try changeRows(by: .update(assignments), in: direct, stage: stage, holder: list.source.name)
    }

    /// The assignments see an object of just the members that they name. Each has to be there, and be no list.
    private func updateMembers(_ assignments: [Assignment], of name: String, stage: Stage) throws -> WriteOutcome? {
        let read = stage.expressions.map { Dependencies.fields(readBy: $0) }
        guard !wantsDocuments, !read.contains(nil), !Dependencies(of: [stage]).contains(.position),
            let whole = try catalog.find(name),
            case let names = Set(read.compactMap { $0 }.joined()).sorted(),
            let old = try catalog.members(names, ofLarge: whole), old.count == names.count
        else { return nil }
        let written = try Set(assignments.compactMap { $0.target.documentSteps?.first?.fieldName }).sorted().map {
            (name: Bytes($0), collection: try catalog.member($0, of: whole, keying: .never))
        }
        let scope = Scope(document: Origin(Provenance(whole, catalog: catalog)), repeats: true)
        guard written.allSatisfy({ $0.collection?.table.isSingle == true }),
            let transform = try Transform(.update(assignments), in: scope, compiler: compiler),
            let new = try transform.revision(of: Row(.object(old))).value
        else { return nil }
        try transform.warnOfNearNames()
        var (batches, isChanged) = ([any MutationBatch](), false)
        for case (let name, let member?) in written {
            let batch = try beginMutations(of: member)
            try member.table.scan { row in
                isChanged =
                    try batch.update(row, by: transform.revision(to: new.member(name) ?? .null)) != nil || isChanged
                return false
            }
            batches.append(batch)
        }
        for batch in batches { try self.stage(batch) }
        return WriteOutcome(
            summary: "updated \((isChanged ? 1 : 0).counted("document")) in \(whole.label)"
                + (isChanged ? "" : ", 1 unchanged"))
    }
}

extension Expression {
    /// Whether its meaning depends on which collection the document is from.
    fileprivate var knowsItsCollection: Bool {
        if case .referrers = kind { return true }
        if case .pipeline = kind { return true }
        return functionTraits.contains(.readsDocument) || pathSteps?.contains(where: \.isArrow) == true
    }
}
