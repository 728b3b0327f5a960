\ e2exact: the linear model, version 1
\ 2 rows, 2 columns, 4 free cells, 0 pinned, fewest breaks
\ for the board in a solver's output: e2exact decode THIS_FILE OUTPUT
\ x_C_P_R: cell C has piece P, counted from 1, with rotation R
\ b_C_S: side S of cell C is a break; m_C_S_K: it matches in colour K
\ e2exact-map {"format_version":1,"kind":"lp","encoding":null,"encoding_versio
\ e2exact-map n":1,"break_symmetry":false,"problem":{"cells":[0,1,2,3],"pinned
\ e2exact-map ":[],"pool":[0,1,2,3],"max_breaks":null,"name":"planted_2x2_seed
\ e2exact-map _1","official":false,"motifs_order":null,"width":2,"height":2,"p
\ e2exact-map ieces":[[2,0,0,1],[1,0,0,2],[0,0,2,2],[1,0,0,1]],"placements_bef
\ e2exact-map ore":[11,3,5,12]}}
\* e2exact *\
Minimize
breaks: b_1_w + b_2_n + b_3_n + b_3_w
Subject To
id: id_e28ac049 = 1
r0: x_0_1_2 + x_0_2_2 + x_0_3_3 + x_0_4_2 = 1
r1: x_1_1_3 + x_1_2_3 + x_1_3_0 + x_1_4_3 = 1
r10: m_1_w_2 - x_1_1_3 - x_1_3_0 <= 0
r11: m_1_w_2 - x_0_2_2 - x_0_3_3 <= 0
r12: b_1_w + m_1_w_1 + m_1_w_2 = 1
r13: m_2_n_1 - x_2_1_1 - x_2_4_1 <= 0
r14: m_2_n_1 - x_0_2_2 - x_0_4_2 <= 0
r15: m_2_n_2 - x_2_2_1 - x_2_3_2 <= 0
r16: m_2_n_2 - x_0_1_2 - x_0_3_3 <= 0
r17: b_2_n + m_2_n_1 + m_2_n_2 = 1
r18: m_3_n_1 - x_3_2_0 - x_3_4_0 <= 0
r19: m_3_n_1 - x_1_1_3 - x_1_4_3 <= 0
r2: x_2_1_1 + x_2_2_1 + x_2_3_2 + x_2_4_1 = 1
r20: m_3_n_2 - x_3_1_0 - x_3_3_1 <= 0
r21: m_3_n_2 - x_1_2_3 - x_1_3_0 <= 0
r22: b_3_n + m_3_n_1 + m_3_n_2 = 1
r23: m_3_w_1 - x_3_1_0 - x_3_4_0 <= 0
r24: m_3_w_1 - x_2_2_1 - x_2_4_1 <= 0
r25: m_3_w_2 - x_3_2_0 - x_3_3_1 <= 0
r26: m_3_w_2 - x_2_1_1 - x_2_3_2 <= 0
r27: b_3_w + m_3_w_1 + m_3_w_2 = 1
r3: x_3_1_0 + x_3_2_0 + x_3_3_1 + x_3_4_0 = 1
r4: x_0_1_2 + x_1_1_3 + x_2_1_1 + x_3_1_0 = 1
r5: x_0_2_2 + x_1_2_3 + x_2_2_1 + x_3_2_0 = 1
r6: x_0_3_3 + x_1_3_0 + x_2_3_2 + x_3_3_1 = 1
r7: x_0_4_2 + x_1_4_3 + x_2_4_1 + x_3_4_0 = 1
r8: m_1_w_1 - x_1_2_3 - x_1_4_3 <= 0
r9: m_1_w_1 - x_0_1_2 - x_0_4_2 <= 0
Bounds
 m_1_w_1 <= 1
 m_1_w_2 <= 1
 m_2_n_1 <= 1
 m_2_n_2 <= 1
 m_3_n_1 <= 1
 m_3_n_2 <= 1
 m_3_w_1 <= 1
 m_3_w_2 <= 1
Binaries
b_1_w
b_2_n
b_3_n
b_3_w
id_e28ac049
x_0_1_2
x_0_2_2
x_0_3_3
x_0_4_2
x_1_1_3
x_1_2_3
x_1_3_0
x_1_4_3
x_2_1_1
x_2_2_1
x_2_3_2
x_2_4_1
x_3_1_0
x_3_2_0
x_3_3_1
x_3_4_0
End
