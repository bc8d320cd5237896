# Factor names, numbers, scopes and evidence tags follow Nejat, Maier, Spencer-Smith and Bastos (2026),
# arXiv:2606.05206. The definitions, claims and opposites are this project's wording.
name: hpc-36
title: Hierarchical predictive coding

contexts:
  - id: LO
    name: local oddball
    definition: A stimulus that differs from the ones just before it, as in AAAB. Adaptation alone can produce a response to it.
    terms:
      [local oddball, local deviant, local deviance, local deviation, local violation, local mismatch, local effect,
       local novelty, local regularity, local irregularity, local prediction error, local surprise, locally deviant,
       local rule, classic oddball, classical oddball, LO]
  - id: GO
    name: global oddball
    definition: A stimulus that breaks a learned sequence rule, as in AAAA after many AAAB. Adaptation cannot explain a response to it.
    terms:
      [global oddball, global deviant, global deviance, global deviation, global violation, global mismatch, global effect,
       global novelty, global regularity, global irregularity, global prediction error, global surprise, globally deviant,
       global rule, sequence violation, rule violation, pattern violation, GO]

hypotheses:
  - {id: H1, name: Predictive Suppression, definition: Predictions dampen the neural response to input that was expected.}
  - {id: H2, name: Feedforward Error Propagation, definition: What was not predicted travels up the hierarchy as an error signal.}
  - {id: H3, name: Ubiquity, definition: "One predictive mechanism serves across areas, senses, species and states."}

factors:
  - number: 1
    name: Subtractive Inhibition (SST)
    hypothesis: H1
    definition: Somatostatin interneurons subtract the predicted part of a cell's input.
    claim: Somatostatin interneurons suppress responses to predicted stimuli.
    opposite: Somatostatin interneurons do not suppress responses to predicted stimuli.
    evidence: quantitative
  - number: 2
    name: Divisive Inhibition (PV)
    hypothesis: H1
    definition: Parvalbumin interneurons scale down the gain of responses to predicted input.
    claim: Parvalbumin interneurons reduce the gain of responses to predicted stimuli.
    opposite: Parvalbumin interneurons do not reduce the gain of responses to predicted stimuli.
    evidence: quantitative
  - number: 3
    name: Inhibition (GABA)
    hypothesis: H1
    definition: Predicted input is cancelled through GABA receptors and their chloride currents.
    claim: GABAergic inhibition suppresses responses to predicted stimuli.
    opposite: Responses to predicted stimuli are not suppressed by GABAergic inhibition.
    evidence: quantitative
  - number: 4
    name: Habituation to Sequence
    hypothesis: H1
    definition: A local oddball evokes less once its sequence is familiar than when it is new.
    claim: The response to an oddball habituates as the sequence becomes familiar.
    opposite: The response to an oddball does not habituate as the sequence becomes familiar.
    contexts: [LO]
    evidence: quantitative
  - number: 5
    name: Synaptic Depression (Adaptation)
    hypothesis: H1
    definition: Repeating a stimulus tires the synapses that carry it, with no prediction needed.
    claim: Repeating a stimulus weakens the neural response through synaptic adaptation.
    opposite: Repeating a stimulus causes no synaptic adaptation.
    contexts: [LO]
    evidence: quantitative
  - number: 6
    name: Activity Suppression
    hypothesis: H1
    definition: Neurons fire less for a stimulus that was expected than for one that was not.
    claim: Neural responses are reduced when a stimulus is predicted.
    opposite: Neural responses are not reduced when a stimulus is predicted.
    evidence: quantitative
  - number: 7
    name: Selective Sharpening
    hypothesis: H1
    definition: Expectation silences poorly tuned neurons, so the expected stimulus is coded more cleanly.
    claim: Expectation sharpens the neural representation of a stimulus.
    opposite: Expectation does not sharpen the neural representation of a stimulus.
    evidence: quantitative
  - number: 8
    name: Alpha/Beta Mediated Suppression
    hypothesis: H1
    definition: Rhythms of about 8 to 30 Hz convey predictions and hold error signals down.
    claim: Alpha/beta oscillations carry top-down predictions.
    opposite: Alpha/beta oscillations do not carry top-down predictions.
    evidence: quantitative
  - number: 9
    name: VIP-Mediated Disinhibition
    hypothesis: H1
    definition: When a prediction fails, VIP cells silence other interneurons and so release pyramidal cells.
    claim: VIP interneurons disinhibit pyramidal cells when a stimulus is unexpected.
    opposite: VIP interneurons do not disinhibit pyramidal cells when a stimulus is unexpected.
    evidence: qualitative
  - number: 10
    name: Precision Weighting (Gain)
    hypothesis: H1
    definition: Top-down signals turn up error units whose input is attended or reliable.
    claim: Prediction errors are modulated by their precision or by attention.
    opposite: Prediction errors are not modulated by their precision or by attention.
    evidence: qualitative
  - number: 11
    name: E/I Balance Shift
    hypothesis: H1
    definition: Predictable input tips a circuit toward inhibition, which lowers its firing.
    claim: Predictable stimuli shift the balance of excitation and inhibition toward inhibition.
    opposite: Predictable stimuli do not shift the balance of excitation and inhibition.
    evidence: quantitative
  - number: 12
    name: Omission Response
    hypothesis: H1
    definition: The brain produces a signal of its own when an expected stimulus fails to come.
    claim: Omitting an expected stimulus evokes a neural response.
    opposite: Omitting an expected stimulus evokes no neural response.
    evidence: quantitative
  - number: 13
    name: Feedforward Deviance Detection
    hypothesis: H2
    definition: A deviant is detected early in the hierarchy, and the mismatch signal ascends from there.
    claim: Violations of expectation evoke a mismatch response that spreads to higher areas.
    opposite: Mismatch responses to violations of expectation do not spread to higher areas.
    evidence: quantitative
  - number: 14
    name: Feedforward AMPA
    hypothesis: H2
    definition: Fast AMPA currents deliver the error signal to the next area.
    claim: AMPA receptors mediate feedforward prediction error signals.
    opposite: AMPA receptors do not mediate feedforward prediction error signals.
    evidence: quantitative
  - number: 15
    name: Feedforward NMDA
    hypothesis: H2
    definition: NMDA currents and the bursts that they cause boost errors on their way up.
    claim: NMDA receptors amplify feedforward prediction error signals.
    opposite: NMDA receptors do not amplify feedforward prediction error signals.
    evidence: quantitative
  - number: 16
    name: Feedforward Ascending Gamma
    hypothesis: H2
    definition: Rhythms of about 30 to 90 Hz bundle error signals for the trip to higher areas.
    claim: Gamma oscillations carry feedforward prediction errors.
    opposite: Gamma oscillations do not carry feedforward prediction errors.
    evidence: quantitative
  - number: 17
    name: Absence of Feedback Error
    hypothesis: H2
    definition: Errors use ascending connections only; descending ones are left to predictions.
    claim: Prediction errors are conveyed by ascending, forward connections.
    opposite: Prediction errors are conveyed by descending, feedback connections.
    evidence: quantitative
  - number: 18
    name: Feedforward Non-local Supragranular Activity (L2/3)
    hypothesis: H2
    definition: Error neurons sit in layers 2 and 3 and project to the next area.
    claim: Prediction errors are signalled in superficial, supragranular layers (2/3).
    opposite: Prediction errors are not signalled in superficial, supragranular layers (2/3).
    evidence: quantitative
  - number: 19
    name: Feedforward Non-local Granular Activity (L4)
    hypothesis: H2
    definition: Errors from a lower area enter a column through its granular layer.
    claim: Ascending prediction errors arrive in the granular layer.
    opposite: Ascending prediction errors do not arrive in the granular layer.
    evidence: quantitative
  - number: 20
    name: Feedforward Non-local Directed Connectivity
    hypothesis: H2
    definition: Granger causality, transfer entropy or a like measure shows errors flowing upward.
    claim: Unexpected stimuli increase feedforward Granger causality or directed connectivity.
    opposite: Unexpected stimuli do not increase feedforward Granger causality or directed connectivity.
    evidence: quantitative
  - number: 21
    name: Feedforward Non-local Activation
    hypothesis: H2
    definition: Activity after a surprise traces the ascending pathway, area by area.
    claim: Unexpected stimuli activate successively higher areas of the cortical hierarchy.
    opposite: Unexpected stimuli do not activate successively higher areas of the cortical hierarchy.
    evidence: quantitative
  - number: 22
    name: Ascending Latency Shift
    hypothesis: H2
    definition: Each step up the hierarchy adds delay to the error response.
    claim: Prediction error responses have longer latencies in higher areas than in lower areas.
    opposite: Prediction error responses do not have longer latencies in higher areas than in lower areas.
    evidence: quantitative
  - number: 23
    name: Feedforward Error Propagation
    hypothesis: H2
    definition: Ascending pathways are the main route that prediction errors take.
    claim: Prediction errors are passed forward to higher levels of the hierarchy.
    opposite: Prediction errors are not passed forward to higher levels of the hierarchy.
    evidence: qualitative
  - number: 24
    name: Subcortical Feedforward Relaying
    hypothesis: H2
    definition: The thalamus or basal ganglia produce or pass on errors bound for the cortex.
    claim: Subcortical structures such as the thalamus signal prediction errors.
    opposite: Subcortical structures such as the thalamus do not signal prediction errors.
    evidence: quantitative
  - number: 25
    name: Canonical Microcircuit Ubiquity
    hypothesis: H3
    definition: Errors in upper layers and predictions in deep ones form a motif that most areas repeat.
    claim: Predictive inference maps onto a canonical cortical microcircuit.
    opposite: Predictive inference does not map onto a canonical cortical microcircuit.
    evidence: qualitative
  - number: 26
    name: Hierarchical Mechanism Invariance
    hypothesis: H3
    definition: Predictive coding works alike from primary sensory to prefrontal cortex.
    claim: The same predictive coding mechanism operates at every hierarchical level.
    opposite: Predictive coding operates at some hierarchical levels only.
    evidence: qualitative
  - number: 27
    name: Hierarchical Activity Ubiquity
    hypothesis: H3
    definition: Error activity can be found at nearly every level of the hierarchy.
    claim: Prediction errors occur at each level of the hierarchy.
    opposite: Prediction errors are absent from most levels of the hierarchy.
    evidence: quantitative
  - number: 28
    name: Hierarchical CSD Ubiquity
    hypothesis: H3
    definition: The laminar pattern of current sinks and sources looks alike at most levels.
    claim: Laminar current source density profiles are similar across cortical areas.
    opposite: Laminar current source density profiles differ between cortical areas.
    evidence: quantitative
  - number: 29
    name: Cross-Scale Hierarchical Ubiquity
    hypothesis: H3
    definition: The effect shows at every scale of recording, from single cells to field potentials.
    claim: Prediction errors appear in both single-neuron spiking and local field potentials.
    opposite: Prediction errors appear in local field potentials but not in single-neuron spiking.
    evidence: methodological
  - number: 30
    name: Hierarchical Presence (V1-PFC)
    hypothesis: H3
    definition: Low, middle and high areas, such as V1, V4 and prefrontal cortex, all show the mechanism.
    claim: Prediction errors are found in both primary sensory cortex and prefrontal cortex.
    opposite: Prediction errors are not found in primary sensory cortex.
    evidence: qualitative
  - number: 31
    name: Cross-Modal Ubiquity
    hypothesis: H3
    definition: Vision, hearing and touch all use the mechanism.
    claim: Predictive coding applies to several senses, such as vision and hearing.
    opposite: Predictive coding is limited to a single sensory modality.
    evidence: qualitative
  - number: 32
    name: Interspecies Hierarchical Ubiquity
    hypothesis: H3
    definition: The mechanism is conserved between species such as mice and primates.
    claim: Prediction error responses are similar across species, such as mice and monkeys.
    opposite: Prediction error responses differ between species, such as mice and monkeys.
    evidence: qualitative
  - number: 33
    name: Temporal Stability of Ubiquity
    hypothesis: H3
    definition: The mechanism lasts through long recordings and is no passing effect.
    claim: Prediction error responses remain stable over long recording sessions.
    opposite: Prediction error responses fade away over long recording sessions.
    evidence: quantitative
  - number: 34
    name: Hierarchical Order Stability
    hypothesis: H3
    definition: The mechanism belongs to neither the bottom nor the top of the hierarchy alone.
    claim: Predictive processing is distributed over both lower and higher cortical areas.
    opposite: Predictive processing is confined to one end of the cortical hierarchy.
    evidence: qualitative
  - number: 35
    name: Population-Wide Ubiquity
    hypothesis: H3
    definition: Many cell types and populations take part, not one special class.
    claim: Many different cell types and neural populations signal prediction errors.
    opposite: Only a small minority of neurons signal prediction errors.
    evidence: qualitative
  - number: 36
    name: State-Independent Ubiquity
    hypothesis: H3
    definition: The mechanism works in waking, in sleep and under anaesthesia.
    claim: Prediction error responses persist during sleep or anesthesia.
    opposite: Prediction error responses disappear during sleep or anesthesia.
    evidence: qualitative
